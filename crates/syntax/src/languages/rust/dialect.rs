use crate::{Dialect, Names, Naming};

pub static DIALECT: Dialect = Dialect {
    snippet_frames: &[("fn frame() {\n", "}")],
    naming: NAMING,
    test_files: Names("tests.rs *_tests.rs *_test.rs"),
    entry_files: Names("build.rs"),
    prints: Names("println! print! eprintln! eprint!"),
    debug_prints: Names("dbg! std::dbg!"),
    pure_calls: Names("*.len *.display *.is_empty *.to_string *.clone format!"),
    moves_values: true,
    strings_name_locals: true,
    probe_calls: Names(
        "*.parse *.parse::* *env::var *.metadata *fs::metadata *symlink_metadata *.strip_prefix \
         *.binary_search* *try_from *.try_* *.recv *.recv_timeout *.send *from_utf8 *from_str \
         *from_str_radix *canonicalize *.downcast* *.compare_exchange* write! writeln!",
    ),
    has_error_values: true,
    fallible_calls: Names(
        "*fs::write *fs::read *fs::read_to_string *fs::rename *fs::copy *fs::create_dir \
         *fs::create_dir_all *File::create *File::open *.sync_all *.commit *to_writer *.write_all",
    ),
    error_droppers: Names("ok unwrap_or_default"),
    success_values: Names("Ok(* true"),
    named_imports: Names(
        "HashMap HashSet BTreeMap BTreeSet VecDeque BinaryHeap Arc Rc Weak Mutex RwLock RefCell \
         Cell OnceLock LazyLock Path PathBuf File OpenOptions Duration Instant SystemTime Command \
         Stdio Cow Ordering Range Entry BufReader BufWriter Cursor ErrorKind Formatter OsStr \
         OsString Pin PhantomData Atomic* TcpStream TcpListener Result",
    ),
    imports_chain: true,
    unwraps_single_import: true,
    ..Dialect::PLAIN
};

const NAMING: Naming = Naming {
    keywords: Names(
        "Self abstract as async await become box break const continue crate do dyn else enum \
         extern false final fn for gen if impl in let loop macro match mod move mut override priv \
         pub ref return self static struct super trait true try type typeof unsafe unsized use \
         virtual where while yield",
    ),
    entry_points: Names("main"),
    binding_words: Names("no_mangle proc_macro proc_macro_attribute wasm_bindgen pyfunction"),
    serialising_words: Names("Serialize Deserialize"),
    reflective_keys: Names("default with *_with skip_serializing_if getter from into try_from"),
    ..Naming::PLAIN
};
