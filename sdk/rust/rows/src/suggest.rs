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
    if let Some(closest) = closest(name, &candidates) {
        return format!("did you mean `{}`?", closest.as_ref());
    }
    let listed: Vec<_> =
        candidates.iter().take(MOST_LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
    match candidates.len() {
        0 => "there are none".to_owned(),
        1 => format!("expected {}", listed[0]),
        2..=MOST_LISTED => format!("expected one of {}", listed.join(", ")),
        _ => format!("expected one of {}, ...", listed.join(", ")),
    }
}

/// The candidate that `name` is likeliest to be a typo of, if any is near.
pub fn closest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let name = name.to_lowercase();
    let distance = |candidate: &S| strsim::osa_distance(&name, &candidate.as_ref().to_lowercase());
    let near = name.chars().count().div_ceil(3);
    candidates.into_iter().min_by_key(distance).filter(|closest| distance(closest) <= near)
}
