//! Times as an LMS writes them in the user's language, and as spreadsheets rewrite them.

use jiff::civil::{Date, DateTime, Time};
use model::text::{Regex, pattern};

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

/// The words for one half of the day.
struct HalfDay {
    /// It follows the clock.
    english: &'static str,
    /// These may stand anywhere.
    east_asian: [&'static str; 3],
}

const MORNING: HalfDay = HalfDay {
    english: "am",
    east_asian: ["上午", "午前", "오전"],
};
const AFTERNOON: HalfDay = HalfDay {
    english: "pm",
    east_asian: ["下午", "午後", "오후"],
};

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
/// if no other cell of the column shows the order.
pub(crate) fn read_column(cells: &[&str]) -> Vec<Vec<DateTime>> {
    let mut readings = Vec::new();
    let (mut needs_day_first, mut needs_month_first) = (false, false);
    for cell in cells {
        let (day_first, month_first) = (read(cell, Order::DayFirst), read(cell, Order::MonthFirst));
        needs_day_first |= day_first.is_some() && month_first.is_none();
        needs_month_first |= month_first.is_some() && day_first.is_none();
        readings.push((day_first, month_first));
    }
    let meanings = |(day_first, month_first): (Option<DateTime>, Option<DateTime>)| {
        let mut meanings = match (needs_day_first, needs_month_first) {
            (true, false) => Vec::from_iter(day_first),
            (false, true) => Vec::from_iter(month_first),
            _ => day_first.into_iter().chain(month_first).collect(),
        };
        meanings.dedup();
        meanings
    };
    readings.into_iter().map(meanings).collect()
}

/// The possible meanings of a time that stands alone.
pub(crate) fn read_one(text: &str) -> Vec<DateTime> {
    read_column(&[text]).concat()
}

/// Whether the cell is blank or a time, readable or not.
pub(crate) fn looks_like_time(cell: &str) -> bool {
    is_blank(cell) || (cell.len() < 100 && has_clock(cell))
}

pub(crate) fn has_clock(text: &str) -> bool {
    clock().is_match(text)
}

/// An LMS may write a dash for "no time".
pub(crate) fn is_blank(cell: &str) -> bool {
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
    let letters_after: String = after.chars().filter(|c| c.is_alphabetic()).collect();
    let is_in = |half: HalfDay| {
        letters_after.starts_with(half.english)
            || half.east_asian.iter().any(|word| text.contains(word))
    };
    let hour = match clock[1].parse::<i8>().ok()? {
        hour @ ..12 if is_in(AFTERNOON) => hour + 12,
        12 if is_in(MORNING) => 0,
        hour => hour,
    };
    let time = Time::new(hour, clock[2].parse().ok()?, 0, 0).ok()?;
    Some(read_date(&format!("{before} {after}"), order)?.to_datetime(time))
}

fn read_date(text: &str, order: Order) -> Option<Date> {
    let is_digit = |c: char| c.is_ascii_digit();
    let numbers: Vec<i16> = text
        .split(|c| !is_digit(c))
        .filter(|digits| !digits.is_empty())
        .map(|digits| digits.parse().ok())
        .collect::<Option<_>>()?;
    // The text before and after the first number.
    let (before, rest) = text.split_at(text.find(is_digit)?);
    let after = rest.trim_start_matches(is_digit).split(is_digit).next()?;
    let (year, month, day) = match numbers[..] {
        [year @ (1000..), month, day] => (year, month, day),
        [day, month, year] if after.starts_with('.') || order == Order::DayFirst => {
            (year, month, day)
        }
        [month, day, year] => (year, month, day),
        [day, year] => (year, month_beside_day(before, after)?, day),
        _ => return None,
    };
    let year = if year < 100 { year + 2000 } else { year };
    // Any other year is from another calendar.
    if !(2000..2200).contains(&year) {
        return None;
    }
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// Before the day there may be a weekday such as "mar.", so there only the nearest word counts.
fn month_beside_day(before: &str, after: &str) -> Option<i16> {
    if words(after).any(|word| word.chars().count() > 2) {
        words(after).find_map(month)
    } else {
        words(before).next_back().and_then(month)
    }
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
}

/// Reads a month's name, or a start of it that fits no other month.
fn month(word: &str) -> Option<i16> {
    let fits = |names: &str| names.split(' ').any(|name| name.starts_with(word));
    let mut months = (1..).zip(MONTHS).filter(|(_, names)| fits(names));
    let (number, _) = months.next()?;
    (word.chars().count() > 2 && months.next().is_none()).then_some(number)
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::read_column;

    #[test]
    fn every_spelling_gives_the_same_minute() {
        for cell in [
            "Tuesday, 4 March 2025, 5:05 PM",
            "Tuesday, March 4, 2025, 5:05\u{202f}PM",
            "Tuesday, 4 March 2025, 17:05 PM",
            "Mar 4th, 2025 5:05 p.m.",
            "4-Mar-25 17:05",
            "Dienstag, 4. März 2025, 17:05",
            "martes, 4 de marzo de 2025, 17:05",
            "terça-feira, 4 mar. 2025, 17:05",
            "mardi 4 mars 2025 à 17h05",
            "2025年 03月 4日(週二) 17:05",
            "2025/3/4 下午 05:05:59",
            "2025-03-04T17:05:00",
            "04.03.2025 17:05",
        ] {
            assert_eq!(
                read_column(&[cell]),
                [[date(2025, 3, 4).at(17, 5, 0, 0)]],
                "{cell}"
            );
        }
        let midnight = read_column(&["mar., 1 abr. 2025, 12:05 a. m."]);
        assert_eq!(midnight, [[date(2025, 4, 1).at(0, 5, 0, 0)]]);
    }

    #[test]
    fn what_is_not_understood_is_not_guessed() {
        for cell in [
            "-",
            "45720.71",
            "4 March 2025",
            "31 February 2025, 17:05",
            "mar. 4 kwietnia 2025, 17:05",
            "4 March 2568, 17:05",
            "2025-03-04T17:05:00Z",
            "2025-03-04 17:05 +08:00",
        ] {
            assert_eq!(read_column(&[cell]), [[]], "{cell}");
        }
    }

    #[test]
    fn one_clear_date_settles_the_order_of_its_column() {
        let (march, april) = (
            date(2025, 3, 4).at(9, 0, 0, 0),
            date(2025, 4, 3).at(9, 0, 0, 0),
        );
        assert_eq!(read_column(&["3/4/2025 9:00"])[0], [april, march]);
        assert_eq!(
            read_column(&["3/4/2025 9:00", "2/28/2025 9:00"])[0],
            [march]
        );
        assert_eq!(read_column(&["3/4/25 9:00", "28/3/25 9:00"])[0], [april]);
    }
}
