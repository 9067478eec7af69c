use jiff::civil::date;
use model::text::dates::read_column;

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
