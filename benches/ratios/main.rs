//! Measures autograde against its baselines, side by side. `cargo bench -- WORD` picks scenarios.

mod bench;
mod desk;
mod scenarios;
mod suites;

fn main() {
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    println!("| Work | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|");
    for (name, scenario) in scenarios::ALL {
        if wanted.is_empty() || wanted.iter().any(|word| name.contains(word)) {
            scenario();
        }
    }
}
