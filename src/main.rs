fn main() -> std::process::ExitCode {
    autograde::cli::main()
}
