//! How much quality a model has lost against another that was given the same inputs.

use press_records::{AgreementKind, Samples};

use crate::interval::Interval;

/// As `Metrics::quality_drop` defines it. `agreement` is for each input.
pub fn drop(
    own: &Samples,
    other: &Samples,
    labels: &[i64],
    agreement: &[f64],
    kind: Option<AgreementKind>,
) -> Option<Interval> {
    if !labels.is_empty() && [own, other].iter().all(|model| model.classes.len() == labels.len()) {
        let only = |right: &Samples, wrong: &Samples| {
            (0..labels.len()).filter(|&at| right.classes[at] == labels[at] && wrong.classes[at] != labels[at]).count()
                as f64
        };
        return Some(
            Interval::of_paired_shares(only(other, own), only(own, other), labels.len() as f64)
                .map(|lost| lost * 100.0),
        );
    }
    if !own.losses.is_empty() && own.losses.len() == other.losses.len() {
        let rises = Vec::from_iter(own.losses.iter().zip(&other.losses).map(|(own, other)| own - other));
        return Some(Interval::of_mean(&rises)?.map(|rise| rise.exp_m1() * 100.0));
    }
    let agreed = match kind? {
        _ if agreement.is_empty() => return None,
        AgreementKind::TopClass => Interval::of_share(agreement.iter().sum(), agreement.len() as f64),
        // The tokens of one text are not independent, so it is the texts that are counted.
        AgreementKind::Cosine | AgreementKind::Token => Interval::of_mean(agreement)?,
    };
    Some(agreed.map(|agreed| (1.0 - agreed.min(1.0)) * 100.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_come_before_perplexity_and_that_before_agreement() {
        let model = |classes: [i64; 4], losses: [f64; 2]| Samples {
            classes: classes.into(),
            losses: losses.into(),
            ..Samples::default()
        };
        let (mut own, other) =
            (model([1, 0, 0, 1], [2.0 + 1.5_f64.ln(), 3.0 + 1.5_f64.ln()]), model([1, 1, 1, 0], [2.0, 3.0]));
        let lost = |own: &Samples, labels: &[i64]| {
            let found = drop(own, &other, labels, &[1.0, 0.0, 0.0, 0.0], Some(AgreementKind::TopClass)).unwrap();
            assert!(found.low <= found.estimate && found.estimate <= found.high);
            found.estimate.round()
        };
        assert_eq!((lost(&own, &[1; 4]), lost(&own, &[])), (25.0, 50.0));
        own.losses.clear();
        assert_eq!(lost(&own, &[]), 75.0);
        assert_eq!(drop(&own, &other, &[], &[], Some(AgreementKind::Cosine)), None);
    }
}
