//! The ways in which a transcript may spell a time that an answer gives in digits.

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = [
    "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
];

/// `written` first. For `10:30` also `10.30`, `ten thirty` and `half past ten`, and for `30 s`
/// also `thirty seconds`.
pub(super) fn spellings(written: &str) -> Vec<String> {
    let mut all = vec![written.to_owned()];
    let numbers = written.split(|c: char| !c.is_ascii_digit());
    let numbers = Vec::from_iter(numbers.filter_map(|digits| digits.parse::<usize>().ok()));
    match (written.contains(':'), &numbers[..]) {
        (true, &[hour @ 0..100, minute]) => {
            all.extend([":", ".", "", "h"].map(|mark| format!("{hour}{mark}{minute:02}")));
            all.push(format!("{hour:02}:{minute:02}"));
            for hour in [hour, (hour + 11) % 12 + 1] {
                all.extend(of_clock(hour, minute));
            }
        }
        (false, &[count]) => {
            let units = match written.contains('m') {
                true => ["minutes", "minute", "min"],
                false => ["seconds", "second", "s"],
            };
            for count in both_ways(count) {
                all.extend(units.map(|unit| format!("{count} {unit}")));
            }
            all.push(format!("{count}{}", units[2]));
        }
        _ => {}
    }
    all
}

fn of_clock(hour: usize, minute: usize) -> Vec<String> {
    let mut all = Vec::new();
    for (hour, next) in both_ways(hour).into_iter().zip(both_ways(hour % 12 + 1)) {
        match minute {
            0 => {
                let marks = [
                    " o'clock", " am", " pm", "am", "pm", " a.m.", " p.m.", " Uhr",
                ];
                all.extend(marks.map(|mark| format!("{hour}{mark}")));
                all.push(format!("at {hour}"));
            }
            15 => all.push(format!("quarter past {hour}")),
            30 => all.push(format!("half past {hour}")),
            45 => all.push(format!("quarter to {next}")),
            _ => {}
        }
        for minute in both_ways(minute) {
            all.extend(
                [" ", " oh ", " minutes ", " minutes and "]
                    .map(|mark| format!("{hour}{mark}{minute}")),
            );
        }
    }
    all
}

/// In digits, and in English where it is under a hundred.
fn both_ways(number: usize) -> [String; 2] {
    let words = match (number / 10, number % 10) {
        (0..2, _) => SMALL[number].to_owned(),
        (tens @ 2..10, 0) => TENS[tens - 2].to_owned(),
        (tens @ 2..10, ones) => format!("{} {}", TENS[tens - 2], SMALL[ones]),
        _ => number.to_string(),
    };
    [number.to_string(), words]
}
