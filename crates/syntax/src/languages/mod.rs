mod go;
mod java;
mod javascript;
mod kotlin;
mod python;
mod rust;

use crate::Language;

pub static ALL: [&Language; 8] = [
    &go::GO,
    &java::JAVA,
    &javascript::JAVASCRIPT,
    &javascript::TYPESCRIPT,
    &javascript::TSX,
    &kotlin::KOTLIN,
    &python::PYTHON,
    &rust::RUST,
];
