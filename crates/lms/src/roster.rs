//! The course's own list of students, which ties folders, logins and the LMS's ids to one person.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use model::Member;
use model::text::folded;

use crate::table::{self, Row, Table};
pub use crate::worksheet::name_key;

/// What a column holds. The earlier an identifier stands here, the better it names a student.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Number,
    Login,
    Email,
    FullName,
    FirstName,
    LastName,
    Team,
}

/// The headings, in lower case and with nothing but their letters.
#[rustfmt::skip]
const HEADINGS: [(Column, &[&str]); 7] = [
    (Column::Number, &[
        "id", "identifier", "rosteridentifier", "studentid", "studentnumber", "studentno", "number",
        "idnumber", "userid", "sid", "uid", "sisuserid", "orgdefinedid", "canvasid", "lmsid",
        "número", "numero", "numéro", "matrícula", "matrikelnummer", "學號", "学号",
    ]),
    (Column::Login, &[
        "login", "loginid", "sisloginid", "username", "user", "netid", "account", "folder",
        "foldername", "repo", "repository", "benutzername",
    ]),
    (Column::Email, &["email", "emailaddress", "mail", "emailadresse", "correo", "courriel"]),
    (Column::FullName, &[
        "name", "fullname", "student", "studentname", "nome", "nombre", "nom", "naam", "姓名",
    ]),
    (Column::FirstName, &["firstname", "first", "givenname", "vorname", "prénom", "voornaam"]),
    (Column::LastName, &[
        "lastname", "last", "surname", "familyname", "nachname", "apelido", "apellido", "apellidos",
        "achternaam",
    ]),
    (Column::Team, &["team", "teamname", "group", "groups", "groupname", "grupo", "gruppe"]),
];

/// A heading with one of these is a login's, as in "Your GitHub username".
const CODE_HOSTS: [&str; 2] = ["github", "gitlab"];
/// Canvas's gradebook has this row, which is no student's.
const POINTS_ROW: &str = "points possible";

#[derive(Debug, Default)]
pub struct CourseRoster {
    students: Vec<Member>,
    /// The values are indices in `students`.
    by_id: Index,
    by_name: Index,
    /// One for each column of teams, by the assignment that heads it. That is empty for a column
    /// that serves every assignment.
    teams: HashMap<String, Index>,
}

/// Why a submission cannot be tied to the roster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    NoRow,
    /// With the rows that may be meant.
    SeveralRows(Vec<usize>),
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoRow => "fits no row of the roster",
            Self::SeveralRows(_) => "fits several rows of the roster",
        })
    }
}

#[derive(Debug, Default)]
struct Index(HashMap<String, BTreeSet<usize>>);

impl Index {
    fn add(&mut self, key: String, student: usize) {
        if !key.is_empty() {
            self.0.entry(key).or_default().insert(student);
        }
    }

    fn get(&self, key: &str) -> BTreeSet<usize> {
        self.0.get(key).cloned().unwrap_or_default()
    }
}

impl CourseRoster {
    /// `assignments` may each head a column of teams, as in `hw2 team`.
    pub fn read(path: &Path, assignments: &[String]) -> Result<Self> {
        let parse = || Self::parse(&table::read_bytes(path)?, assignments);
        parse().with_context(|| format!("cannot use the roster {}", path.display()))
    }

    fn parse(bytes: &[u8], assignments: &[String]) -> Result<Self> {
        let table = Table::parse(bytes, is_header)?.context(
            "no row names its columns; head them with words like name, id, email and github",
        )?;
        let mut columns = columns_of(&table.header);
        columns.sort();
        let has_logins = columns.iter().any(|(kind, _)| *kind == Column::Login);
        let team_columns = team_columns(&table.header, assignments);

        let mut roster = Self::default();
        for row in &table.rows {
            let student = student_in(row, &columns);
            let is_blank = student.name.is_empty() && student.ids.is_empty();
            if is_blank || folded(&student.name) == POINTS_ROW || row.cells == table.header.cells {
                continue;
            }
            // A row that is there twice is still one student.
            let namesakes = roster.rows_of(&student);
            let same = namesakes
                .into_iter()
                .find(|&it| roster.students[it] == student);
            let index = same.unwrap_or(roster.students.len());
            if same.is_none() {
                roster.add(student, has_logins);
            }
            for (assignment, column) in &team_columns {
                let teams = roster.teams.entry(assignment.clone()).or_default();
                let team = letters(row.cell(*column));
                for word in ["", "team", "group"].iter().filter(|_| !team.is_empty()) {
                    teams.add(format!("{word}{team}"), index);
                }
            }
        }
        ensure!(!roster.students.is_empty(), "it lists no students");
        Ok(roster)
    }

    fn add(&mut self, student: Member, has_logins: bool) {
        let index = self.students.len();
        self.by_name.add(name_key(&student.name), index);
        // Canvas's download runs the words together, with the family name first.
        let words = Vec::from_iter(student.name.split_whitespace().map(letters));
        for first in 0..words.len() {
            self.by_name
                .add([&words[first..], &words[..first]].concat().concat(), index);
        }
        for id in &student.ids {
            // Where logins are listed, the start of an address may be somebody else's.
            if !has_logins && let Some((user, _)) = id.split_once('@') {
                self.by_id.add(id_key(user), index);
            }
            self.by_id.add(id_key(id), index);
        }
        self.students.push(student);
    }

    /// In the order of the file. The first of a student's ids is the one to show.
    pub fn students(&self) -> &[Member] {
        &self.students
    }

    /// The rows with one of the member's ids, or else with their name.
    fn rows_of(&self, member: &Member) -> BTreeSet<usize> {
        let with_name = self.by_name.get(&name_key(&member.name));
        let ids = member.ids.iter();
        let with_id: BTreeSet<_> = ids.flat_map(|id| self.by_id.get(&id_key(id))).collect();
        let with_both = &with_id & &with_name;
        if with_both.is_empty() {
            // The ids and the name contradict each other, unless one of them fits nobody.
            &with_id | &with_name
        } else {
            with_both
        }
    }

    pub fn find(&self, member: &Member) -> Result<usize, Misfit> {
        match Vec::from_iter(self.rows_of(member))[..] {
            [] => Err(Misfit::NoRow),
            [row] => Ok(row),
            ref rows => Err(Misfit::SeveralRows(rows.to_vec())),
        }
    }

    /// Finds somebody by an id or a name.
    pub fn find_typed(&self, typed: &str) -> Result<usize, Misfit> {
        self.find(&Member {
            name: typed.to_owned(),
            ids: vec![typed.to_owned()],
        })
    }

    /// For each folder of a plain class, the student or the team that it is named after. The name
    /// may follow a prefix that most of the class has, as in `hw1-login`.
    pub fn owners_of(&self, folders: &[&str], assignment: &str) -> Vec<Result<Vec<usize>, Misfit>> {
        let readings = readings_of(folders, assignment).into_iter();
        readings
            .map(|names| self.only_owner(&names, assignment))
            .collect()
    }

    fn only_owner(&self, readings: &[String], assignment: &str) -> Result<Vec<usize>, Misfit> {
        let teams = self.teams.get(assignment).or(self.teams.get(""));
        let mut owners: BTreeSet<Vec<usize>> = BTreeSet::new();
        for reading in readings {
            match self.find_typed(reading) {
                Ok(row) => owners.extend([vec![row]]),
                Err(Misfit::SeveralRows(rows)) => owners.extend(rows.iter().map(|&row| vec![row])),
                Err(Misfit::NoRow) => {}
            }
            let team = teams.map(|teams| Vec::from_iter(teams.get(&letters(reading))));
            owners.extend(team.filter(|members| !members.is_empty()));
        }
        if owners.len() > 1 {
            return Err(Misfit::SeveralRows(owners.into_iter().flatten().collect()));
        }
        owners.pop_first().ok_or(Misfit::NoRow)
    }
}

/// For each folder: its name, and then what follows each prefix that most of the class has.
fn readings_of(folders: &[&str], assignment: &str) -> Vec<Vec<String>> {
    let names: Vec<String> = folders.iter().map(|path| own_name(path)).collect();
    let mut counts: HashMap<String, usize> = HashMap::new();
    for (prefix, _) in names.iter().flat_map(|name| splits(name)) {
        *counts.entry(folded(prefix)).or_default() += 1;
    }
    let is_prefix = |prefix: &str| {
        let count = counts[&folded(prefix)];
        let is_usual = count > 1 && count * 2 > names.len();
        is_usual || letters(prefix) == letters(assignment)
    };
    let readings = |name: &String| {
        let rests = splits(name).filter(|(prefix, _)| is_prefix(prefix));
        let rests = rests.map(|(_, rest)| rest.to_owned());
        std::iter::once(name.clone()).chain(rests).collect()
    };
    names.iter().map(readings).collect()
}

/// The students' names in a course that has no roster.
pub fn without_class_prefix(folders: &[&str], assignment: &str) -> Vec<String> {
    let readings = readings_of(folders, assignment).into_iter();
    readings
        .map(|mut names| names.pop().unwrap_or_default())
        .collect()
}

/// Without its section, and without the ending of a bare repository.
fn own_name(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.strip_suffix(".git").unwrap_or(name).to_owned()
}

/// Each way to cut a name into a prefix and the rest.
fn splits(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let cuts = name.match_indices(['-', '_', ' ']);
    cuts.map(|(at, _)| (&name[..at], &name[at + 1..]))
}

fn letters(text: &str) -> String {
    folded(text).replace(|c: char| !c.is_alphanumeric(), "")
}

fn id_key(id: &str) -> String {
    table::bare_id(&folded(id)).to_owned()
}

fn kind_of(heading: &str) -> Option<Column> {
    if heading.contains([',', ';', '\t']) {
        return None;
    }
    let heading = letters(heading);
    if CODE_HOSTS.iter().any(|host| heading.contains(host)) {
        return Some(Column::Login);
    }
    let known = HEADINGS.iter().find(|(_, all)| all.contains(&&*heading));
    known.map(|(kind, _)| *kind)
}

fn columns_of(header: &Row) -> Vec<(Column, usize)> {
    let cells = header.cells.iter().enumerate();
    cells
        .filter_map(|(index, cell)| Some((kind_of(cell)?, index)))
        .collect()
}

/// A title above the header may be a heading's word too, but stands alone.
fn is_header(row: &Row, next: Option<&Row>) -> bool {
    let is_title = row.filled_count() == 1 && next.is_some_and(|next| next.filled_count() > 1);
    let next_has_more = next.is_some_and(|next| columns_of(next).len() > columns_of(row).len());
    let is_cut_wrongly = |row: &Row| row.cells.len() == 1 && row.cell(0).contains([';', '\t']);
    columns_of(row)
        .iter()
        .any(|(kind, _)| *kind != Column::Team)
        && !is_title
        && !next_has_more
        && !next.is_some_and(is_cut_wrongly)
}

/// Each with the assignment that it is for, or with nothing.
fn team_columns(header: &Row, assignments: &[String]) -> Vec<(String, usize)> {
    let mut columns = Vec::new();
    for assignment in assignments.iter().cloned().chain([String::new()]) {
        let is_theirs = |heading: &String| {
            let (heading, name) = (letters(heading), letters(&assignment));
            let rest = heading.strip_prefix(&name).or(heading.strip_suffix(&name));
            rest.and_then(kind_of) == Some(Column::Team)
        };
        if let Some(column) = header.cells.iter().position(is_theirs) {
            columns.push((assignment, column));
        }
    }
    columns
}

/// `columns` are sorted.
fn student_in(row: &Row, columns: &[(Column, usize)]) -> Member {
    let (mut ids, mut names) = (Vec::new(), Vec::new());
    let has = |wanted| columns.iter().any(|(kind, _)| *kind == wanted);
    let has_both_parts = has(Column::FirstName) && has(Column::LastName);
    for &(kind, column) in columns {
        let cell = row.cell(column);
        match kind {
            _ if cell.is_empty() => {}
            // Brightspace writes `#20001`, and people type `@login` or a profile's address.
            Column::Number | Column::Email => ids.push(cell.trim_start_matches('#')),
            Column::Login => {
                let login = cell
                    .trim_end_matches('/')
                    .rsplit('/')
                    .next()
                    .unwrap_or(cell);
                ids.push(
                    login
                        .trim_start_matches(['#', '@'])
                        .trim_end_matches(".git"),
                );
            }
            Column::FullName if has_both_parts || !names.is_empty() => {}
            Column::FullName | Column::FirstName | Column::LastName => names.push(cell),
            Column::Team => {}
        }
    }
    ids.dedup();
    Member {
        name: names.join(" "),
        ids: ids.into_iter().map(str::to_owned).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = "id,name,github,hw2 team\n\
        0711,Ada Example,ada-example,Red\n712,Bob Sample,example,Red\n713,Bob Sample,bob2,Blue\n";

    fn roster(text: &str) -> CourseRoster {
        CourseRoster::parse(text.as_bytes(), &["hw2".to_owned()]).unwrap()
    }

    #[test]
    fn a_roster_is_the_same_however_it_was_saved() {
        let wanted = roster(PLAIN).students;
        for text in [
            PLAIN.replace(',', ";"),
            PLAIN.replace(',', "\t").replace('\n', "\r\n\r\n"),
            format!("\u{feff}GitHub accounts\n\n{PLAIN}"),
            format!("GitHub accounts\n{}", PLAIN.replace(',', ";")),
            format!("{PLAIN}{PLAIN}"),
            PLAIN.replace("id,name,github", "Student ID, NAME ,GitHub username"),
            PLAIN.replace(",ada-example", ",https://github.com/ada-example/"),
            PLAIN.replace(",bob2", ",@bob2"),
        ] {
            assert_eq!(roster(&text).students, wanted, "{text}");
        }
    }

    #[test]
    fn a_folder_is_tied_to_one_student_or_team_or_to_nobody() {
        let folders = [
            "hw-ada-example",
            "HW-Example",
            "hw-red",
            "hw-Bob Sample",
            "711",
            "hw-eve",
        ];
        assert_eq!(
            roster(PLAIN).owners_of(&folders, "hw2"),
            [
                Ok(vec![0]),
                Ok(vec![1]),
                Ok(vec![0, 1]),
                Err(Misfit::SeveralRows(vec![1, 2])),
                Ok(vec![0]),
                Err(Misfit::NoRow),
            ]
        );
        // The end of an unknown login is nobody's, and the teams are those of hw2 alone.
        let owners = roster(PLAIN).owners_of(&["hw1-eve-example", "hw1-red"], "hw1");
        assert_eq!(owners, [Err(Misfit::NoRow), Err(Misfit::NoRow)]);
    }

    #[test]
    fn an_id_and_a_name_of_two_people_fit_neither() {
        let find = |name: &str, id: &str| {
            roster(PLAIN).find(&Member {
                name: name.to_owned(),
                ids: vec![id.to_owned()],
            })
        };
        assert_eq!(find("Sample, Bob", "713"), Ok(2));
        assert_eq!(
            find("exampleada", "713"),
            Err(Misfit::SeveralRows(vec![0, 2]))
        );
        assert_eq!(find("Ada Example", "9"), Ok(0));
        assert_eq!(
            find("Ada Example", "712"),
            Err(Misfit::SeveralRows(vec![0, 1]))
        );
    }
}
