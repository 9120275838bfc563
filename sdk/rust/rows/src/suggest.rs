/// The end of a message about an unknown name: the likeliest candidate, or else the candidates.
///
/// ```
/// # use samovar_rows::did_you_mean;
/// assert_eq!(did_you_mean("pirce", ["price", "sku"]), "did you mean `price`?");
/// assert_eq!(did_you_mean("total", ["price", "sku"]), "expected one of `price`, `sku`");
/// ```
pub fn did_you_mean<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> String {
    const MOST_LISTED: usize = 12;
    let candidates: Vec<S> = candidates.into_iter().collect();
    let candidates = candidates.iter().map(AsRef::as_ref);
    let name = name.to_lowercase();
    let distance = |candidate: &str| strsim::osa_distance(&name, &candidate.to_lowercase());
    let closest = candidates.clone().min_by_key(|candidate| distance(candidate));
    match closest {
        None => "there are none".to_owned(),
        Some(closest) if distance(closest) <= name.chars().count().div_ceil(3) => {
            format!("did you mean `{closest}`?")
        }
        Some(_) => {
            let more = if candidates.len() > MOST_LISTED { ", ..." } else { "" };
            let listed: Vec<_> = candidates.take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
            format!("expected one of {}{more}", listed.join(", "))
        }
    }
}
