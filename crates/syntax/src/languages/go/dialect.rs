use crate::{Dialect, Names, Naming};

pub static DIALECT: Dialect = Dialect {
    snippet_frames: &[("package frame\nfunc frame() {\n", "}\n"), ("package frame\n", "")],
    naming: NAMING,
    test_files: Names("*_test.go"),
    prints: Names("fmt.Print fmt.Printf fmt.Println"),
    debug_prints: Names("println print spew.Dump pp.Println debug.PrintStack"),
    debuggers: Names("runtime.Breakpoint"),
    pure_calls: Names("len cap string fmt.Sprint* *.String"),
    probe_calls: Names(
        "os.Stat os.Lstat os.Readlink exec.LookPath *.Lookup* strconv.* time.Parse* url.Parse* \
         net.Parse* net.SplitHostPort filepath.Rel filepath.Abs filepath.EvalSymlinks \
         filepath.Match filepath.Glob os.Getwd os.UserHomeDir os.Hostname os.Executable \
         fmt.Sscan* regexp.Compile *.Info",
    ),
    has_error_values: true,
    fallible_calls: Names(
        "os.Open os.OpenFile os.Create os.CreateTemp os.ReadFile os.WriteFile os.ReadDir os.Mkdir \
         os.MkdirAll os.MkdirTemp os.Rename os.Symlink io.ReadAll io.Copy io.ReadFull \
         ioutil.ReadFile ioutil.WriteFile ioutil.ReadAll json.Unmarshal yaml.Unmarshal \
         xml.Unmarshal http.Get http.Post http.NewRequest* sql.Open strconv.Atoi strconv.Parse* \
         time.Parse time.ParseDuration url.Parse net.Dial net.Listen rows.Scan row.Scan \
         tx.Commit *db.Exec* *tx.Exec* *db.Query *db.QueryContext",
    ),
    success_values: Names("nil"),
    structural_interfaces: true,
    ..Dialect::PLAIN
};

const NAMING: Naming = Naming {
    keywords: Names(
        "break case chan const continue default defer else fallthrough for func go goto if import \
         interface map package range return select struct switch type var",
    ),
    entry_points: Names("main init TestMain"),
    implicit_members: Names(
        "String GoString Format Error Unwrap Is As Read Write Close Seek ReadAt WriteAt ReadFrom \
         WriteTo Len Less Swap Push Pop ServeHTTP RoundTrip Marshal* Unmarshal* GobEncode \
         GobDecode Scan Value LogValue",
    ),
    ..Naming::PLAIN
};
