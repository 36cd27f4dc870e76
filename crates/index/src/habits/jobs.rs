//! Which library or wrapper a file uses to log, to make requests, to assert, and so on.

use afterpass_syntax::{Family, Import, Names, TokenClass};

use super::Topic;
use super::reading::Reading;
use crate::paths;

pub struct Job {
    pub name: &'static str,
    /// Completes "files that …".
    pub doing: &'static str,
    /// The names of a project's own modules for it, in lower case and without separators.
    wrappers: Names,
    /// Lines of a way's name, and after `=` how its uses start once imports are filled in.
    ways: &'static [(Family, &'static str)],
}

use Family::{Go, JavaScript, Jvm, Python, Rust};

pub static JOBS: [Job; 8] = [
    Job {
        name: "logging",
        doing: "log",
        wrappers: Names("log logs *logger logging logutil*"),
        ways: &[
            (Python, "logging=logging.getLogger logging.info logging.warn logging.error logging.debug logging.exception
                structlog=structlog.\nloguru=loguru.\nlogbook=logbook.\nconsole=print."),
            (JavaScript, "winston=winston.\npino=pino.\nbunyan=bunyan.\nloglevel=loglevel.\nlog4js=log4js.
                consola=consola.\nconsole=console.log console.error console.warn console.info"),
            (Jvm, "SLF4J=org.slf4j. lombok.extern.slf4j.\njava.util.logging=java.util.logging.
                Log4j=org.apache.log4j. org.apache.logging.log4j.\nCommons Logging=org.apache.commons.logging.
                kotlin-logging=mu.KotlinLogging io.github.oshai.\nconsole=System.out.print System.err.print\nTimber=timber.log.\nandroid.util.Log=android.util.Log."),
            (Go, "log=log.\nslog=log/slog.\nlogrus=github.com/sirupsen/logrus.\nzap=go.uber.org/zap.
                zerolog=github.com/rs/zerolog\nklog=k8s.io/klog\nglog=github.com/golang/glog."),
            (Rust, "log=log.info log.warn log.error log.debug log.trace\ntracing=tracing.\nslog=slog."),
        ],
    },
    Job {
        name: "http",
        doing: "make HTTP requests",
        wrappers: Names("httpclient httputil* apiclient safehttp fetcher"),
        ways: &[
            (Python, "requests=requests.\nhttpx=httpx.\naiohttp=aiohttp.Client aiohttp.request\nurllib3=urllib3.
                urllib=urllib.request.urlopen\nhttp.client=http.client.HTTPConn http.client.HTTPSConn"),
            (JavaScript, "axios=axios.\ngot=got.\nky=ky.\nsuperagent=superagent.\nnode-fetch=node-fetch.
                undici=undici.\nfetch=fetch."),
            (Jvm, "OkHttp=okhttp3.OkHttpClient\nRestTemplate=org.springframework.web.client.RestTemplate
                WebClient=org.springframework.web.reactive.function.client.\njava.net.http=java.net.http.
                Apache HttpClient=org.apache.http.impl.client. org.apache.hc.client5.\nKtor=io.ktor.client.
                HttpURLConnection=java.net.HttpURLConnection"),
            (Go, "net/http=net/http.Get net/http.Post net/http.DefaultClient net/http.Client
                resty=github.com/go-resty/\nretryablehttp=github.com/hashicorp/go-retryablehttp"),
            (Rust, "reqwest=reqwest.\nureq=ureq.\nisahc=isahc.\nsurf=surf."),
        ],
    },
    Job {
        name: "json",
        doing: "read or write JSON",
        wrappers: Names("jsonutil* jsonhelper* jsoncodec"),
        ways: &[
            (Python, "json=json.load json.dump\norjson=orjson.\nujson=ujson.\nsimplejson=simplejson.\nrapidjson=rapidjson."),
            (JavaScript, "JSON=JSON.parse JSON.stringify\nsuperjson=superjson.\njson5=json5.\njson-bigint=json-bigint."),
            (Jvm, "Jackson=com.fasterxml.jackson.databind.ObjectMapper\nGson=com.google.gson.Gson\nMoshi=com.squareup.moshi.
                org.json=org.json.\nFastjson=com.alibaba.fastjson\nkotlinx.serialization=kotlinx.serialization.json."),
            (Go, "encoding/json=encoding/json.\njsoniter=github.com/json-iterator/\ngo-json=github.com/goccy/go-json
                sonic=github.com/bytedance/sonic"),
            (Rust, "serde_json=serde_json.\njson=json.parse json.object\nsimd-json=simd_json.\nsonic-rs=sonic_rs."),
        ],
    },
    Job {
        name: "time",
        doing: "handle dates and times",
        wrappers: Names("*clock timeutil* dateutil dateutils timeprovider"),
        ways: &[
            (Python, "datetime=datetime.datetime.now datetime.datetime.utcnow datetime.date.today\narrow=arrow.
                pendulum=pendulum.\ndjango.utils.timezone=django.utils.timezone.now"),
            (JavaScript, "moment=moment. moment-timezone.\ndayjs=dayjs.\ndate-fns=date-fns\nluxon=luxon.\nDate=Date.now"),
            (Jvm, "java.time=java.time.Local java.time.Instant java.time.Zoned java.time.Offset\nJoda-Time=org.joda.time.
                java.util.Date=java.util.Date. java.util.Calendar.\nkotlinx.datetime=kotlinx.datetime."),
            (Go, "time.Now=time.Now"),
            (Rust, "chrono=chrono.\ntime=time.OffsetDateTime time.Date time.PrimitiveDateTime\njiff=jiff."),
        ],
    },
    Job {
        name: "configuration",
        doing: "read settings",
        wrappers: Names("config settings env appconfig appsettings"),
        ways: &[
            (Python, "the environment=os.environ os.getenv\ndecouple=decouple.\ndynaconf=dynaconf.\nconfigparser=configparser."),
            (JavaScript, "the environment=process.env import.meta.env\nconvict=convict.\nnconf=nconf."),
            (Jvm, "the environment=System.getenv System.getProperty\nTypesafe Config=com.typesafe.config.
                Spring's properties=org.springframework.beans.factory.annotation.Value. org.springframework.boot.context.properties."),
            (Go, "the environment=os.Getenv os.LookupEnv\nviper=github.com/spf13/viper.\nkoanf=github.com/knadh/koanf"),
            (Rust, "the environment=std.env.var\nfigment=figment."),
        ],
    },
    Job {
        name: "assertions",
        doing: "assert",
        wrappers: Names(""),
        ways: &[
            (Python, "the assert statement=assert.\nassertpy=assertpy.\nPyHamcrest=hamcrest.
                unittest's methods=self.assertEqual self.assertTrue self.assertFalse self.assertIn self.assertIs self.assertNot"),
            (JavaScript, "expect=expect. vitest.expect @jest/globals.expect bun:test.expect\nchai=chai.
                node:assert=assert. assert/strict.\nshould=should."),
            (Jvm, "AssertJ=org.assertj.\nTruth=com.google.common.truth.\nHamcrest=org.hamcrest.\nKotest=io.kotest.matchers.
                AssertK=assertk.\nkotlin.test=kotlin.test.assertEquals kotlin.test.assertTrue
                JUnit's assertions=org.junit.Assert.assertEquals org.junit.Assert.assertTrue org.junit.jupiter.api.Assertions.assertEquals org.junit.jupiter.api.Assertions.assertTrue"),
            (Go, "testify=github.com/stretchr/testify/assert. github.com/stretchr/testify/require.\ngomega=github.com/onsi/gomega
                gotest.tools=gotest.tools/\nt.Error and t.Fatal=t.Error t.Fatalf"),
            (Rust, "assert_eq!=assert_eq.\npretty_assertions=pretty_assertions.\nspectral=spectral.\nassert2=assert2."),
        ],
    },
    Job {
        name: "testing",
        doing: "declare tests",
        wrappers: Names(""),
        ways: &[
            (JavaScript, "Vitest=vitest.describe vitest.it. vitest.test.\nnode:test=test.\nAVA=ava.\ntape=tape."),
            (Jvm, "JUnit 4=org.junit.Test.\nJUnit 5=org.junit.jupiter.api.Test.\nTestNG=org.testng.annotations.Test."),
            (Go, "Ginkgo=github.com/onsi/ginkgo\nGoConvey=github.com/smartystreets/goconvey\ntesting=testing.T."),
        ],
    },
    Job {
        name: "mocks",
        doing: "mock",
        wrappers: Names(""),
        ways: &[
            (Python, "unittest.mock=unittest.mock.\nmock=mock.\npytest-mock=mocker.patch mocker.spy\nflexmock=flexmock.
                monkeypatch=monkeypatch.setattr"),
            (JavaScript, "jest=jest.fn jest.mock jest.spyOn @jest/globals.jest\nvi=vi.fn vi.mock vi.spyOn vitest.vi\nsinon=sinon.
                testdouble=testdouble."),
            (Jvm, "Mockito=org.mockito.\nMockK=io.mockk.\nEasyMock=org.easymock.\nJMockit=mockit."),
            (Go, "gomock=go.uber.org/mock/ github.com/golang/mock/\ntestify/mock=github.com/stretchr/testify/mock."),
            (Rust, "mockall=mockall.\nfaux=faux.\nmockers=mockers."),
        ],
    },
];

struct Use {
    job: &'static str,
    way: &'static str,
    start: &'static str,
}

fn uses(family: Family) -> &'static [Use] {
    static USES: std::sync::LazyLock<[Vec<Use>; 5]> = std::sync::LazyLock::new(|| {
        Family::ALL.map(|family| {
            let ways =
                JOBS.iter().flat_map(|job| job.ways.iter().map(move |ways| (job.name, ways)));
            let ways = ways.filter(|it| it.1.0 == family);
            let lines =
                ways.flat_map(|(job, ways)| ways.1.lines().map(move |line| (job, line.trim())));
            let lines = lines.filter_map(|(job, line)| Some((job, line.split_once('=')?)));
            let each = |(job, (way, starts)): (_, (_, &'static str))| {
                starts.split(' ').map(move |start| Use { job, way, start })
            };
            lines.flat_map(each).collect()
        })
    });
    &USES[Family::ALL.iter().position(|it| *it == family).unwrap_or(0)]
}

/// Whether a module of that name is where a project would do the job for all others.
pub fn is_wrapper_name(job: &str, name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', '-', '.'], "");
    JOBS.iter().any(|it| it.name == job && it.wrappers.has(&name))
}

/// With dots between names, and after the last.
fn imported(import: &Import) -> String {
    let member = import.member.as_deref().filter(|it| *it != "default");
    // `import a.b` binds `a`.
    let top = import
        .module
        .split('.')
        .next()
        .filter(|it| member.is_none() && import.binding.as_deref() == Some(it));
    let module = top.unwrap_or(&import.module).trim_start_matches("node:");
    [module]
        .into_iter()
        .chain(member)
        .filter(|it| !it.is_empty())
        .map(|it| it.replace("::", ".") + ".")
        .collect()
}

pub(super) fn read(reading: &mut Reading) {
    let (uses, imports) = (uses(reading.family), &reading.document.facts.imports);
    // What each name that may start a use stands for.
    let mut starts: Vec<(&str, String)> = Vec::new();
    for import in imports {
        let path = imported(import);
        let whole = uses.iter().find(|it| path.starts_with(it.start));
        let is_part = uses.iter().any(|it| it.start.starts_with(&path));
        match whole {
            Some(found) => reading.see(Topic::Job, found.job, found.way, import.item),
            None if is_part => {}
            None => wrapper(reading, import),
        }
        let leads_further = whole.is_none() && is_part;
        starts.extend(
            import
                .binding
                .as_deref()
                .map(|it| (it, if leads_further { path } else { String::new() })),
        );
    }
    let defined = reading.document.facts.definitions.iter().filter(|it| it.parent.is_none());
    let globals = match reading.family {
        Python => "self mocker monkeypatch print",
        JavaScript => "console fetch JSON Date process expect jest vi",
        Jvm => "System",
        Go => "t",
        Rust => "log tracing serde_json reqwest ureq chrono std assert_eq",
    };
    let is_free = |name: &&str| {
        starts.iter().all(|it| it.0 != *name)
            && defined.clone().all(|it| reading.document.slice(it.name) != *name)
    };
    let globals =
        Vec::from_iter(globals.split(' ').filter(is_free).map(|it| (it, format!("{it}."))));
    starts.retain(|it| !it.1.is_empty());
    starts.extend(globals);

    let mut path = String::new();
    for at in 0..reading.tokens.len() {
        let text = reading.text(at);
        if reading.family == Python && text == "assert" {
            reading.see(Topic::Job, "assertions", "the assert statement", reading.span(at..at + 1));
        }
        let start =
            starts.iter().find(|it| it.0 == text).filter(|_| reading.is(at, TokenClass::Name));
        let Some((_, start)) =
            start.filter(|_| text != "self" || reading.text(at + 2).starts_with("assert"))
        else {
            continue;
        };
        let (names, next) = reading.path(at);
        path.clone_from(start);
        path.extend(names[1..].iter().flat_map(|name| [name, "."]));
        let is_used = names.len() > 1 || matches!(reading.text(next), "(" | "!" | "[");
        if let Some(found) = uses.iter().find(|it| is_used && path.starts_with(it.start)) {
            reading.see(Topic::Job, found.job, found.way, reading.span(at..next));
        }
    }
}

fn wrapper(reading: &mut Reading, import: &Import) {
    let module = paths::last_segment(&import.module);
    let member = import.member.as_deref().unwrap_or_default();
    let names = if reading.family == Jvm { [member, ""] } else { [module, member] };
    for name in names.into_iter().filter(|it| !it.is_empty()) {
        let squashed = name.to_lowercase().replace(['_', '-', '.'], "");
        // Python's `dateutil` is a library.
        if let Some(job) = JOBS.iter().find(|job| job.wrappers.has(&squashed) && name != "dateutil")
        {
            return reading.see(Topic::Job, job.name, name, import.item);
        }
    }
}
