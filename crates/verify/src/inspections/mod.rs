//! The project's own compilers, type checkers, linters and formatters.
