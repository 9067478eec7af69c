//! Invented classes with the habits of real ones. The task is the sum and the largest of some numbers.

use crate::bench::*;
use crate::class::measure;

const CASES: usize = 6;

/// One of `choices`, each as often as its weight says.
fn pick<'a>(random: &mut fastrand::Rng, choices: &[(usize, &'a str)]) -> &'a str {
    let all = choices.iter().flat_map(|&(weight, it)| vec![it; weight]);
    random.choice(Vec::from_iter(all)).unwrap()
}

/// In a source, `TOTAL` becomes a name of the student's own and `START` the sum's first value. One
/// student in twelve mistypes that, and one in six gets it wrong.
fn class(
    students: usize,
    file: &str,
    source: impl Fn(usize, &mut fastrand::Rng) -> String,
) -> Bench {
    let (bench, mut random) = (Bench::of_sums(0), fastrand::Rng::with_seed(1));
    bench.write("autograde.toml", "time_limit = \"1s\"\n");
    for case in 1..=CASES {
        let numbers = Vec::from_iter((0..case * case).map(|_| random.u32(1..1000)));
        let line = String::from_iter(numbers.iter().map(|it| format!("{it} ")));
        let (sum, most) = (numbers.iter().sum::<u32>(), numbers.iter().max().unwrap());
        let input = format!("{}\n{}\n", numbers.len(), line.trim_end());
        bench.write(&format!("testcases/{case}.in"), input);
        bench.write(&format!("expected/{case}.out"), format!("{sum} {most}\n"));
    }
    for student in 0..students {
        let start = match student % 12 {
            5 => "0 0",
            2 | 9 => "1",
            _ => "0",
        };
        let text = source(student, &mut random).replace("START", start);
        let text = text.replace("TOTAL", &format!("total{student}"));
        let text = text.replace('\n', pick(&mut random, &[(2, "\n"), (1, "\r\n")]));
        bench.write(&format!("class/student{student}/{file}"), text);
    }
    bench
}

const FIRST_LINES: [(usize, &str); 6] = [
    (8, ""),
    (4, "// Homework 3\n// by an invented student\n\n"),
    (3, "/*\n * D:\\course\\hw3\n ** sum and largest **\n */\n"),
    (2, "#define _CRT_SECURE_NO_WARNINGS\n"),
    (1, "#pragma warning(disable : 4996)\n"),
    (1, "\u{feff}#define MAX_N 1000\n"),
];

/// Three students in sixty write `mistake`, which some cases meet.
fn c_class(mistake: &str) -> Bench {
    class(60, "main.c", |student, random| {
        let first = pick(random, &FIRST_LINES);
        let more = pick(
            random,
            &[
                (4, ""),
                (3, "#include <stdlib.h>\n"),
                (2, "#include <math.h>\n"),
                (
                    1,
                    "#include<string.h>\n#include<stdlib.h>\n#include<ctype.h>\n",
                ),
            ],
        );
        let mistake = match student {
            7 | 27 | 47 => mistake,
            13 => "if (n > 30) *(volatile int *)0 = n;",
            _ => "",
        };
        format!(
            "{first}#include <stdio.h>\n{more}
int main() {{
    int n, i, a[1000], most = 0;
    long TOTAL = START;
    scanf(\"%d\", &n);
    for (i = 0; i < n; i++) scanf(\"%d\", &a[i]);
    {mistake}
    for (i = 0; i < n; i++) {{
        TOTAL += a[i];
        if (a[i] > most) most = a[i];
    }}
    printf(\"%ld %d\\n\", TOTAL, most);
    return 0;
}}
"
        )
    })
}

pub fn c() {
    measure("60 C students × 6 cases", &c_class(""), None);
}

pub fn endless_c() {
    let waits_for_more = c_class("while (n > 1 && scanf(\"%d\", &i) != 0) {}");
    measure(
        "60 C students, 3 of whom loop for ever",
        &waits_for_more,
        Some(0.3),
    );
    let counts = c_class("for (volatile long k = 0; n > 1; k++) {}");
    measure(
        "The same, in loops that never repeat a state",
        &counts,
        Some(1.0),
    );
}

const PLAIN_CPP: &str = "
int main() {
    int n, x, most = 0;
    long TOTAL = START;
    cin >> n;
    while (n-- && cin >> x) { TOTAL += x; if (x > most) most = x; }
    cout << TOTAL << ' ' << most << endl;
}
";
const CPP_WITH_CONTAINERS: &str = "
struct Item { int value; string label; };
int main() {
    int n;
    long TOTAL = START;
    cin >> n;
    vector<Item> items(n);
    for (auto &it : items) { cin >> it.value; it.label = to_string(it.value); TOTAL += it.value; }
    sort(items.begin(), items.end(), [](const Item &a, const Item &b) { return a.value < b.value; });
    cout << TOTAL << ' ' << items.back().label << endl;
}
";

/// Each student includes what `body` needs and some more, in an order of their own.
fn cpp_class(needed: &[&str], body: &str) -> Bench {
    let spare =
        "cstdio cmath string vector algorithm queue map iomanip cstring stdio.h stack sstream";
    class(60, "main.cpp", |student, random| {
        let mut headers = needed.to_vec();
        let spare = spare.split(' ').filter(|it| !needed.contains(it));
        headers.extend(spare.filter(|_| random.u8(..8) == 0));
        // Most begin with <iostream>.
        let kept = usize::from(random.u8(..4) > 0);
        random.shuffle(&mut headers[kept..]);
        if student % 7 == 3 {
            headers = vec!["bits/stdc++.h"];
        }
        let includes = String::from_iter(headers.iter().map(|it| format!("#include <{it}>\n")));
        let first = pick(random, &FIRST_LINES);
        format!("{first}{includes}using namespace std;\n{body}")
    })
}

pub fn cpp() {
    let short = cpp_class(&["iostream"], PLAIN_CPP);
    let first = measure(
        "60 C++ students × 6 cases, short programs",
        &short,
        Some(0.5),
    );
    let [again] = medians(3, [&|| run(short.autograde("grade class"), 0)]);
    row(
        "The same class again",
        again,
        ("our first run", first),
        0.05,
    );
    let needed = ["iostream", "vector", "string", "algorithm"];
    let longer = cpp_class(&needed, CPP_WITH_CONTAINERS);
    measure(
        "60 C++ students × 6 cases, with containers",
        &longer,
        Some(0.7),
    );
}

pub fn java() {
    let bench = class(24, "Main.java", |_, random| {
        let first = pick(
            random,
            &[
                (3, ""),
                (1, "package homework;\n"),
                (1, "/** Homework 3 */\n"),
            ],
        );
        let import = pick(random, &[(2, "Scanner"), (1, "*")]);
        let print = pick(
            random,
            &[
                (2, "println(TOTAL + \" \" + most)"),
                (1, "printf(\"%d %d%n\", TOTAL, most)"),
            ],
        );
        format!(
            "{first}import java.util.{import};
public class Main {{
    public static void main(String[] args) {{
        Scanner in = new Scanner(System.in);
        int TOTAL = START, most = 0;
        for (int n = in.nextInt(); n > 0; n--) {{
            int x = in.nextInt();
            TOTAL += x;
            most = Math.max(most, x);
        }}
        System.out.{print};
    }}
}}
"
        )
    });
    measure("24 Java students × 6 cases", &bench, Some(0.55));
}

pub fn python() {
    let bench = class(60, "main.py", |_, random| {
        let first = pick(
            random,
            &[
                (6, ""),
                (2, "# Homework 3\nimport sys\n"),
                (1, "import math\n"),
                (1, "import re\n"),
            ],
        );
        let last = pick(
            random,
            &[(1, "main()"), (1, "if __name__ == '__main__':\n    main()")],
        );
        format!(
            "{first}def main():
    input()
    numbers = [int(it) for it in input().split()]
    TOTAL = START
    for number in numbers:
        TOTAL += number
    print(TOTAL, max(numbers))

{last}
"
        )
    });
    measure("60 Python students × 6 cases", &bench, Some(0.5));
}
