//! Lengths of time and sizes, as users type them.

use bytesize::ByteSize;

/// A bare number is refused: as seconds, a 30 that was meant as days would clean everything.
pub fn seconds(written: &str) -> Result<u32, String> {
    let length =
        press_recipe::batch::length_of_time(written).ok_or("write it with its unit, as in 90s, 45m, 2h or 30d")?;
    u32::try_from(length.as_secs() + u64::from(length.subsec_nanos() > 0)).map_err(|_| "it is too long".to_owned())
}

/// 0 stands for no limit.
pub fn time_limit(written: &str) -> Result<u32, String> {
    if ["none", "off"].contains(&written.to_lowercase().as_str()) { Ok(0) } else { seconds(written) }
}

pub fn bytes(written: &str) -> Result<u64, &'static str> {
    let has_unit = written == "0" || written.ends_with(char::is_alphabetic);
    let size = written.parse::<ByteSize>().ok().filter(|_| has_unit);
    size.map(|size| size.as_u64()).ok_or("write it with its unit, as in 500MB or 20GB")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_needs_its_unit() {
        assert_eq!(["2h 30m", "1.5h", "30d", "none"].map(time_limit), [9000, 5400, 2_592_000, 0].map(Ok));
        assert_eq!(
            ["20GB", "1.5 GiB", "500mb", "0"].map(bytes),
            [20_000_000_000, 1_610_612_736, 500_000_000, 0].map(Ok)
        );
        assert_eq!(["04:00:30", "1-00:30:00"].map(seconds), [14_430, 88_200].map(Ok));
        assert!(["04:00", "-1:00:00", "1:x:00"].iter().all(|unclear| seconds(unclear).is_err()));
        assert!(seconds("30").is_err() && seconds("-1h").is_err() && seconds("999y").is_err() && bytes("20").is_err());
    }
}
