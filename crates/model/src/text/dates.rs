//! Times as an LMS writes them in the user's language, and as spreadsheets rewrite them.

use jiff::civil::DateTime;
use regex_lite::Regex;

use super::pattern;

/// English, German, French, Spanish, Portuguese, Italian, Dutch, Catalan, Danish, Norwegian,
/// Swedish, Turkish and Russian. A date library knows only English.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero janeiro gennaio januari gener ocak января",
    "february februar février febrero fevereiro febbraio februari febrer şubat февраля",
    "march märz mrz mars marzo março maart mrt març mart marts марта",
    "april avril abril aprile nisan апреля",
    "may mai mayo maio maggio mei maig maj mayıs мая",
    "june juni juin junio junho giugno juny haziran июня",
    "july juli juillet julio julho luglio juliol temmuz июля",
    "august août agosto augustus agost augusti ağustos августа",
    "september septembre septiembre setiembre setembro settembre setembre eylül сентября",
    "october oktober octobre octubre outubro ottobre ekim октября",
    "november novembre noviembre novembro kasım ноября",
    "december dezember décembre diciembre dezembro dicembre desembre aralık декабря",
];

const MORNING: [&str; 4] = ["am", "上午", "午前", "오전"];
const AFTERNOON: [&str; 4] = ["pm", "下午", "午後", "오후"];

fn clock() -> &'static Regex {
    pattern!(r"(\d{1,2})(?::|h|時 ?|时 ?)(\d\d)(?::\d\d(?:\.\d+)?)?")
}

/// How `03/04/2025` is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    DayFirst,
    MonthFirst,
}

/// Each cell's possible meanings: none if it is unreadable, and two for a date like `03/04/2025`
/// where no other cell of the column shows the order.
pub fn read_column(cells: &[&str]) -> Vec<Vec<DateTime>> {
    let both = |cell: &&str| [Order::DayFirst, Order::MonthFirst].map(|order| read(cell, order));
    let readings: Vec<_> = cells.iter().map(both).collect();
    let needs =
        |order: usize| (readings.iter()).any(|it| it[order].is_some() && it[1 - order].is_none());
    let only = match (needs(0), needs(1)) {
        (true, false) => 0..1,
        (false, true) => 1..2,
        _ => 0..2,
    };
    let meanings = |both: &[Option<DateTime>; 2]| {
        let mut meanings: Vec<_> = both[only.clone()].iter().flatten().copied().collect();
        meanings.dedup();
        meanings
    };
    readings.iter().map(meanings).collect()
}

/// Whether the cell is a time, readable or not, or Moodle's dash for none.
pub fn looks_like_time(cell: &str) -> bool {
    is_blank(cell) || cell.len() < 100 && has_clock(cell)
}

pub fn has_clock(text: &str) -> bool {
    clock().is_match(text)
}

pub fn is_blank(cell: &str) -> bool {
    matches!(cell, "" | "-" | "'-")
}

fn read(cell: &str, order: Order) -> Option<DateTime> {
    let text = cell.to_lowercase();
    let clock = clock().captures(&text)?;
    let span = clock.get(0)?.range();
    let (before, after) = (&text[..span.start], &text[span.end..]);
    // A time with a zone of its own is not on the course's clocks.
    if ["z", "utc", "gmt"].contains(&after.trim()) || after.trim_start().starts_with(['+', '-']) {
        return None;
    }
    let suffix: String = after.chars().filter(|c| c.is_alphabetic()).collect();
    let says = |words: [&str; 4]| {
        suffix.starts_with(words[0]) || words[1..].iter().any(|it| text.contains(it))
    };
    let hour = match clock[1].parse::<i8>().ok()? {
        hour @ ..12 if says(AFTERNOON) => hour + 12,
        12 if says(MORNING) => 0,
        hour => hour,
    };
    let (year, month, day) = date(&format!("{before} {after}"), order)?;
    let (month, day) = (month.try_into().ok()?, day.try_into().ok()?);
    let time = DateTime::new(year, month, day, hour, clock[2].parse().ok()?, 0, 0).ok()?;
    (2000..2200).contains(&year).then_some(time)
}

fn date(text: &str, order: Order) -> Option<(i16, i16, i16)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let numbers = text
        .split(|c| !is_digit(c))
        .filter(|digits| !digits.is_empty());
    let numbers: Vec<i16> = numbers.map(|it| it.parse().ok()).collect::<Option<_>>()?;
    let (lead, rest) = text.split_at(text.find(is_digit)?);
    let between = rest.trim_start_matches(is_digit).split(is_digit).next()?;
    let words = |text| str::split(text, |c: char| !c.is_alphabetic()).filter(|it| !it.is_empty());
    // Before the day there may be a weekday such as "mar.", so only the nearest word counts.
    let named_month = || match words(between).any(|word| word.chars().count() > 2) {
        true => words(between).find_map(month),
        false => words(lead).next_back().and_then(month),
    };
    let full = |year| if year < 100 { year + 2000 } else { year };
    Some(match numbers[..] {
        [year @ (1000..), month, day] => (year, month, day),
        [day, month, year] if between.starts_with('.') || order == Order::DayFirst => {
            (full(year), month, day)
        }
        [month, day, year] => (full(year), month, day),
        [day, year] => (full(year), named_month()?, day),
        _ => return None,
    })
}

/// A month's name, or a start of it that fits no other month.
fn month(word: &str) -> Option<i16> {
    let fits = |names: &str| names.split(' ').any(|name| name.starts_with(word));
    let mut months = (1..).zip(MONTHS).filter(|(_, names)| fits(names));
    let (number, _) = months.next()?;
    (word.chars().count() > 2 && months.next().is_none()).then_some(number)
}
