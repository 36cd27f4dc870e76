//! The well-known libraries for each job.

use afterpass_syntax::Family::{self, Go, JavaScript, Jvm, Python, Rust};
use afterpass_syntax::Names;

pub struct Job {
    pub name: &'static str,
    /// Completes "files that …".
    pub doing: &'static str,
    /// The names of a project's own modules for it, in lower case and without separators.
    pub(super) wrappers: Names,
    /// Lines of a way's name, and after `=` how its uses start once imports are filled in.
    pub(super) ways: &'static [(Family, &'static str)],
}

/// One file may do these in several ways, so each use counts.
pub const SMALL_JOBS: Names =
    Names("output strings mapping stopwatch now paths validation preconditions storage");

pub static JOBS: [Job; 17] = [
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
    Job {
        name: "output",
        doing: "print",
        wrappers: Names(""),
        ways: &[
            (Python, "console=print.
                click.echo=click.echo click.secho\ntyper.echo=typer.echo typer.secho\nself.stdout.write=self.stdout.write"),
            (Go, "console=fmt.Print\nthe command's Print=c.Print cmd.Print"),
            (Rust, "console=eprintln. eprint.\nlog=log.info log.warn log.error log.debug log.trace\ntracing=tracing."),
        ],
    },
    Job {
        name: "strings",
        doing: "use string utilities",
        wrappers: Names(""),
        ways: &[
            (Jvm, "Hutool's StrUtil=cn.hutool.core.util.StrUtil.\nSpring's StringUtils=org.springframework.util.StringUtils.
                Commons Lang=org.apache.commons.lang3.StringUtils. org.apache.commons.lang.StringUtils.
                Guava's Strings=com.google.common.base.Strings."),
        ],
    },
    Job {
        name: "mapping",
        doing: "copy objects",
        wrappers: Names(""),
        ways: &[
            (Jvm, "Spring's BeanUtils=org.springframework.beans.BeanUtils.\nMapStruct=org.mapstruct.Mapper.
                Commons BeanUtils=org.apache.commons.beanutils.\nModelMapper=org.modelmapper.ModelMapper."),
        ],
    },
    Job {
        name: "stopwatch",
        doing: "read the clock",
        wrappers: Names(""),
        ways: &[
            (Jvm, "System.nanoTime=System.nanoTime\nSystem.currentTimeMillis=System.currentTimeMillis"),
            (Python, "time.monotonic=time.monotonic time.perf_counter\ntime.time=time.time."),
        ],
    },
    Job {
        name: "now",
        doing: "ask for the date",
        wrappers: Names(""),
        ways: &[
            (Python, "datetime.now=datetime.datetime.now\ndatetime.utcnow=datetime.datetime.utcnow"),
        ],
    },
    Job {
        name: "paths",
        doing: "handle paths",
        wrappers: Names(""),
        ways: &[
            (Python, "pathlib=pathlib.Path.\nos.path=os.path.join os.path.exists os.path.dirname os.path.basename os.path.isfile os.path.isdir"),
            (Go, "filepath=path/filepath.Join\npath=path.Join"),
        ],
    },
    Job {
        name: "validation",
        doing: "validate",
        wrappers: Names(""),
        ways: &[
            (JavaScript, "zod=zod.\njoi=joi.\nyup=yup.\nvalibot=valibot.\najv=ajv.\nclass-validator=class-validator."),
            (Python, "pydantic=pydantic.BaseModel\nmarshmallow=marshmallow.\ncerberus=cerberus.\nvoluptuous=voluptuous."),
        ],
    },
    Job {
        name: "preconditions",
        doing: "check for null",
        wrappers: Names(""),
        ways: &[
            (Jvm, "Objects.requireNonNull=java.util.Objects.requireNonNull
                Guava's checkNotNull=com.google.common.base.Preconditions.checkNotNull
                Spring's Assert=org.springframework.util.Assert.notNull"),
        ],
    },
    Job { name: "storage", doing: "reach stored data", wrappers: Names(""), ways: &[] },
];
