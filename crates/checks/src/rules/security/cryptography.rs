use afterpass_protocol::{Category, Severity};
use afterpass_syntax::flow::{Argument, Constant, Flow, Id, Op};
use afterpass_syntax::{Family, Names, Span};

use crate::phrases::{has_part, name_parts};
use crate::problem::Problem;
use crate::rules::{Detector, Rule, Source};

pub static RULE: Rule = Rule {
    name: "weak-cryptography",
    category: Category::Security,
    severity: Severity::High,
    summary: "A weak hash, cipher or random number where security depends on it, or a fixed key or nonce.",
    explanation: "\
Reported: DES, RC4 and ECB mode; MD5 and SHA-1 where the statement or its function speaks of \
passwords, signatures or tokens; a predictable random number for a token, a password or the like; \
and a key, a nonce or an initial vector that is a literal or all zeros.

Not reported: tests, checksums and cache keys, HMACs, and `usedforsecurity=False`.",
    detector: Detector::File(detect),
};

/// A file that has none of these is not searched.
const WORDS: [&str; 17] = [
    "md5",
    "MD5",
    "Md5",
    "sha1",
    "SHA1",
    "SHA-1",
    "Sha1",
    "ipher",
    "rand",
    "Random",
    "crypto",
    "Crypto",
    "Nonce",
    "jwt",
    "Jwts",
    "jsonwebtoken",
    "hmac",
];
const HASHES: Names = Names("*md5 *md5.* *sha1 *sha1.* *md5hex *sha1hex *md4.*");
const NAMING_HASHES: Names = Names("*messagedigest.getinstance *createhash *hashlib.new");
const CIPHERS: Names = Names(
    "*des.new* *des3.new *rc4.new* *arc4.new *blowfish.new* *algorithms.tripledes *algorithms.arc4 *algorithms.blowfish *modes.ecb *des.encrypt *rc4.encrypt",
);
const NAMING_CIPHERS: Names = Names("*cipher.getinstance *createcipheriv *createcipher");
const SECRETS: Names = Names(
    "password* passwd pwd secret* token* signature credential* otp nonce salt csrf session passcode pin apikey",
);
const HARMLESS: Names = Names(
    "etag cache checksum fingerprint gravatar jitter delay backoff sample shuffle sleep timeout ttl expir* pwned bucket index color",
);
/// Calls that take a key or a nonce, each with its position.
const KEYED: [(Names, &[usize], u32); 7] = [
    (
        Names(
            "*secretkeyspec *fernet *aesgcm *chacha20poly1305 *algorithms.aes *aes.new *aes.newcipher *hmac.new *key.from_slice *.new_from_slice *algorithm.hmac* *hmacshakeyfor *key.from_secret *signedstring",
        ),
        &[0],
        321,
    ),
    (
        Names("*createcipheriv *createhmac *jwt.sign *jwt.encode *jsonwebtoken.sign *.signwith"),
        &[1],
        321,
    ),
    (Names("*ivparameterspec *modes.cbc *modes.gcm *modes.ctr *nonce.from_slice"), &[0], 329),
    (
        Names(
            "*gcmparameterspec *cipher.newcbcencrypter *cipher.newctr *cipher.newcfbencrypter *.seal",
        ),
        &[1],
        329,
    ),
    (Names("*createcipheriv"), &[2], 329),
    (Names("*aes.new"), &[2], 329),
    (Names("*aesgcm.encrypt"), &[0], 329),
];
const SPELLING: Names = Names(
    "getBytes toByteArray encodeToByteArray encode as_bytes from fromhex fromHex decode b64decode unhexlify bytes byte into _",
);

struct Site<'a> {
    source: &'a Source<'a>,
    flow: &'a Flow,
    span: Span,
    /// With what it was imported as, and in lower case.
    callee: String,
    arguments: &'a [Argument],
}

fn detect(source: &Source<'_>) -> Vec<Problem> {
    let (document, text) = (source.document, source.document.text.as_str());
    let is_named = |word: &&str| {
        text.contains(word)
            && (*word != "rand"
                || ["random", "rand.", "rand::", "fastrand"].iter().any(|it| text.contains(it)))
    };
    if document.is_test || !WORDS.iter().any(is_named) {
        return Vec::new();
    }
    let flow = document.flow();
    let calls = flow.nodes.iter().filter_map(|(span, op)| {
        let Op::Call { callee, arguments, .. } = op else { return None };
        let spelt = flow.spelling(*callee, text);
        let (first, rest) = spelt.split_at(spelt.find('.').unwrap_or(spelt.len()));
        let import = source.facts.imports.iter().find(|it| it.binding.as_deref() == Some(first));
        let callee = import.map_or(spelt.clone(), |it| {
            let member =
                it.member.as_deref().filter(|it| *it != "default").map(|it| format!(".{it}"));
            format!(
                "{}{}{rest}",
                it.module.replace("::", ".").replace('/', "."),
                member.unwrap_or_default()
            )
        });
        Some(Site { source, flow, span: *span, callee: callee.to_lowercase(), arguments })
    });
    let calls = calls.filter(|it| !document.is_test_code(it.span));
    let mut found = Vec::from_iter(calls.filter_map(|it| {
        it.cipher().or_else(|| it.hash()).or_else(|| it.random()).or_else(|| it.fixed())
    }));
    found.retain(|it| !source.is_waived(it.span));
    // A generator and its uses are one cause.
    let function = |it: &Problem| source.facts.enclosing_function(it.span).map(|it| it.name);
    found.dedup_by(|next, first| {
        let is_one =
            next.cwe == Some(338) && function(next).is_some() && function(next) == function(first);
        next.cwe == first.cwe && (is_one || next.line() == first.line())
    });
    found
}

impl Site<'_> {
    fn problem(&self, cwe: u32, claim: String, evidence: &str, remedy: &str) -> Problem {
        let problem = self
            .source
            .problem(self.span)
            .weakness(cwe)
            .identified_by(format!("{cwe} {}", self.callee));
        problem.says(claim, format!("{evidence} (CWE-{cwe})."), remedy)
    }

    /// The one value that a name is given, in this function or in the file.
    fn value_of(&self, id: Id) -> Option<Id> {
        let (Op::Name(name) | Op::Member(_, name)) = self.flow[id] else { return None };
        let (facts, name) = (self.source.facts, self.source.text(name));
        let function = |span| facts.enclosing_function(span).map(|it| it.span);
        let own = function(self.span);
        let given = self.flow.nodes.iter().filter_map(|(span, op)| match op {
            Op::Assign { target, value, .. } => match self.flow[*target] {
                Op::Name(it) if self.source.text(it) == name => {
                    function(*span).is_none_or(|it| Some(it) == own).then_some(*value)
                }
                Op::Member(_, it) if self.source.text(it) == name => Some(*value),
                _ => None,
            },
            _ => None,
        });
        let given = Vec::from_iter(given);
        let is_parameter = facts.enclosing_function(self.span).is_some_and(|it| {
            facts.tokens_in(it.signature).iter().any(|it| self.source.text(it.span) == name)
        });
        given.first().copied().filter(|it| given.len() == 1 && !is_parameter && *it != id)
    }

    fn text(&self, position: usize) -> Option<String> {
        let id = self.arguments.get(position)?.value;
        match &self.flow[self.value_of(id).unwrap_or(id)] {
            Op::Constant(Constant::Text(text)) => Some(text.to_uppercase()),
            _ => None,
        }
    }

    /// The word that shows security to depend on this call.
    fn purpose(&self) -> Option<String> {
        let (source, document) = (self.source, self.source.document);
        let line =
            document.tokens_of_lines(document.lines_of(self.span)).iter().filter(|it| it.is_name());
        let names = Vec::from_iter(
            line.map(|it| source.text(it.span)).chain([source.function_name(self.span)]),
        );
        let is_code = |name: &str| {
            has_part(name, Names("reset verification auth* api activation"))
                && has_part(name, Names("code key"))
        };
        let is_secret = |name: &&&str| {
            has_part(name, SECRETS) && !has_part(name, Names("tokenize* tokens")) || is_code(name)
        };
        names
            .iter()
            .find(is_secret)
            .filter(|_| !names.iter().any(|it| has_part(it, HARMLESS)))
            .map(|it| name_parts(it).join(" "))
    }

    fn hash(&self) -> Option<Problem> {
        let named = self.text(0).filter(|it| {
            NAMING_HASHES.has(&self.callee) && Names("MD2 MD4 MD5 SHA SHA1 SHA-1").has(it)
        });
        let own = || {
            HASHES
                .has(&self.callee)
                .then(|| if self.callee.contains("sha1") { "SHA-1" } else { "MD5" }.to_owned())
        };
        let hash = named.or_else(own)?;
        let line =
            self.source.document.text.line(self.source.document.line_of(self.span)).to_lowercase();
        let purpose = self
            .purpose()
            .filter(|_| !line.contains("usedforsecurity") && !line.contains("hmac"))?;
        let remedy = "Use Argon2, scrypt or bcrypt for a password, and else SHA-256 or an HMAC.";
        Some(self.problem(
            328,
            format!("{hash} is used for `{purpose}`."),
            "It is fast to guess and open to collisions",
            remedy,
        ))
    }

    fn cipher(&self) -> Option<Problem> {
        let is_weak = |name: &String| {
            Names("DES* RC2* RC4* ARCFOUR* BF* BLOWFISH* AES").has(name)
                || name.contains("ECB") && !name.starts_with("RSA")
        };
        let named = self.text(0).filter(|it| NAMING_CIPHERS.has(&self.callee) && is_weak(it));
        let is_ecb =
            self.callee.ends_with(".new") && self.source.text(self.span).contains("MODE_ECB");
        let own = || {
            (CIPHERS.has(&self.callee) || is_ecb).then(|| {
                if is_ecb {
                    "ECB mode".to_owned()
                } else {
                    self.callee
                        .rsplit('.')
                        .take(2)
                        .find(|it| !it.starts_with("new") && *it != "encrypt")
                        .unwrap_or_default()
                        .to_uppercase()
                }
            })
        };
        let cipher = named
            .map(|it| if it == "AES" { "AES in its default mode, ECB,".to_owned() } else { it })
            .or_else(own)?;
        Some(self.problem(
            327,
            format!("{cipher} does not keep data secret."),
            "It can be broken, or shows which blocks are equal",
            "Use AES-GCM or ChaCha20-Poly1305.",
        ))
    }

    fn random(&self) -> Option<Problem> {
        let is_weak = match self.source.family {
            Family::Python => Names("random.rand* random.choice* random.getrandbits random.sample").has(&self.callee),
            Family::JavaScript => self.callee == "math.random",
            Family::Jvm => Names("math.random random *util.random *random.random.next* random.next* *threadlocalrandom.current *randomstringutils.random*").has(&self.callee) && (!self.callee.contains(".next") || !self.source.document.text.as_str().contains("SecureRandom")),
            Family::Go => self.callee.starts_with("math.rand."),
            Family::Rust => Names("fastrand.* *smallrng.* *.seed_from_u64").has(&self.callee),
        };
        let purpose = is_weak.then(|| self.purpose())??;
        Some(self.problem(
            338,
            format!("A predictable random number is used for `{purpose}`."),
            "Its next values follow from a few earlier ones",
            "Use the system's secure generator.",
        ))
    }

    fn fixed(&self) -> Option<Problem> {
        let mut rows = KEYED.iter().filter(|it| it.0.has(&self.callee));
        // Go's `hmac.New` takes the hash first.
        let shift =
            usize::from(self.source.family == Family::Go && self.callee.ends_with("hmac.new"));
        let is_fixed = |at: &usize| {
            self.arguments.get(at + shift).is_some_and(|it| self.is_fixed(it.value, 5))
        };
        let named = self.arguments.iter().any(|it| {
            it.name.is_some_and(|name| matches!(self.source.text(name), "iv" | "nonce"))
                && self.is_fixed(it.value, 5)
        });
        let cwe = rows.find(|it| it.1.iter().any(is_fixed) || named && it.2 == 329)?.2;
        Some(match cwe {
            321 => self.problem(
                cwe,
                "This key is written into the code.".to_owned(),
                "Whoever can read the code has it",
                "Read it from the environment or a key store, and replace it.",
            ),
            _ => self.problem(
                cwe,
                "This nonce is the same each time.".to_owned(),
                "Messages under one key and nonce give each other away",
                "Draw a new one for each message.",
            ),
        })
    }

    fn is_fixed(&self, id: Id, depth: u8) -> bool {
        let inner = |id| depth > 0 && self.is_fixed(id, depth - 1);
        match &self.flow[id] {
            Op::Constant(Constant::Text(text)) => !text.is_empty(),
            Op::Constant(Constant::Number(_)) => true,
            Op::List(items) => items.iter().all(|it| inner(*it) || *it == Id::default()),
            Op::Cast(value, _)
            | Op::Address(value)
            | Op::Part(value)
            | Op::Binary(afterpass_syntax::flow::Operator::Multiply, value, _) => inner(*value),
            Op::Name(name) | Op::Member(_, name) => {
                self.value_of(id).is_some_and(|value| inner(value) && !self.is_filled(*name, value))
            }
            Op::Call { callee, arguments, .. } => {
                let spelt = self.flow.spelling(*callee, self.source.document.text.as_str());
                let is_on_literal =
                    matches!(self.flow[*callee], Op::Member(base, _) if inner(base));
                Names("make ByteArray Buffer.alloc bytearray").has(&spelt)
                    || SPELLING.has(spelt.rsplit('.').next().unwrap_or_default())
                        && (is_on_literal
                            || arguments.first().is_some_and(|it| inner(it.value))
                                && !matches!(self.flow[*callee], Op::Member(..))
                            || Names("Buffer.from bytes.from* *ecoder.decode base64.*").has(&spelt)
                                && arguments.first().is_some_and(|it| inner(it.value)))
            }
            _ => false,
        }
    }

    /// A buffer that other code was given before may hold anything.
    fn is_filled(&self, name: Span, value: Id) -> bool {
        let is_text = self.source.text(self.flow.span(value)).contains(['"', '\'']);
        let uses = self.source.document.uses_of(self.source.text(name));
        !is_text
            && uses.iter().any(|it| {
                self.flow.span(value).end <= it.span.start && it.span.end < self.span.start
            })
    }
}
