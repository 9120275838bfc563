use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::tz::TimeZone;
use samovar_rows::Zone;

use crate::moment::Moment;

/// The times that a cron pattern names in a zone.
///
/// Where clocks change, a pattern with a fixed time of day runs once that day, and one with `*` or
/// a step follows real time.
pub struct Timetable {
    cron: Cron,
    zone: TimeZone,
}

impl Timetable {
    pub fn new(pattern: &str, zone: &str) -> Result<Self, String> {
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron =
            parser.parse(pattern).map_err(|error| format!("`{pattern}` is not a cron pattern: {error}"))?;
        Ok(Self { cron, zone: Zone::new(zone).map_err(|error| error.to_string())?.into() })
    }

    pub fn after(&self, moment: Moment) -> impl Iterator<Item = Moment> + use<> {
        let start = moment.0.to_zoned_datetime(self.zone.clone());
        self.cron.iter_after(start).map(|time| Moment(time.timestamp()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As the scheduler finds them: each from the one before, afresh.
    fn times(pattern: &str, zone: &str, from: &str, to: &str) -> Vec<String> {
        let timetable = Timetable::new(pattern, zone).unwrap();
        let [from, to] = [from, to].map(|time| Moment(time.parse().unwrap()));
        let next = |time: &Moment| timetable.after(*time).next();
        let times = std::iter::successors(next(&from), next).take_while(|time| *time <= to);
        times.map(|time| time.0.to_string()).collect()
    }

    #[test]
    fn a_time_that_the_clocks_skip_runs_once() {
        let found = times("30 2 * * *", "America/New_York", "2021-03-14T05:00Z", "2021-03-15T04:00Z");
        assert_eq!(found, ["2021-03-14T07:00:00Z"]);
    }

    #[test]
    fn a_time_that_the_clocks_repeat_runs_once() {
        let found = times("30 1 * * *", "America/New_York", "2021-11-07T04:00Z", "2021-11-08T05:00Z");
        assert_eq!(found, ["2021-11-07T05:30:00Z"]);
        assert_eq!(
            times("30 1,13 * * *", "America/New_York", "2021-11-07T04:00Z", "2021-11-08T05:00Z").len(),
            2
        );
    }

    #[test]
    fn every_minute_follows_real_time() {
        assert_eq!(times("* * * * *", "Europe/London", "2025-10-26T00:00Z", "2025-10-26T03:00Z").len(), 180);
    }

    #[test]
    fn a_start_within_a_second_gives_whole_seconds() {
        let found = times("* * * * * *", "+08:00", "2025-01-01T00:00:00.4Z", "2025-01-01T00:00:02Z");
        assert_eq!(found, ["2025-01-01T00:00:01Z", "2025-01-01T00:00:02Z"]);
    }
}
