//! The names under which each library writes a type's fields.

use afterpass_index::{Resolver, Symbol};
use afterpass_syntax::{Access, DeclarationKind as Kind, Family, Modifiers, Names};

use crate::phrases::name_parts;
use crate::rules::contracts::code::Code;

const GO_FORMATS: [&str; 9] =
    ["json", "yaml", "xml", "toml", "bson", "msgpack", "mapstructure", "form", "query"];
const RENAMES: Names = Names(
    "JsonProperty JsonGetter SerializedName SerialName Json JsonbProperty XmlElement XmlAttribute \
     JacksonXmlProperty Expose",
);
const MARKS_A_TYPE: Names = Names("Serializable Json* Serdeable XmlRootElement");
const OMITS: Names = Names("JsonIgnore Transient JsonbTransient XmlTransient Exclude");
const MODELS: Names = Names("BaseModel SQLModel Schema Serializer ModelSerializer Struct");

pub struct Field {
    pub symbol: Symbol,
    /// Each with its format, where a field can have several.
    pub names: Vec<(&'static str, String)>,
    /// Other names that it is read from.
    pub aliases: Vec<String>,
}

pub struct Serialised {
    pub fields: Vec<Field>,
    pub is_written: bool,
    /// The types whose fields appear among its own.
    pub includes: Vec<String>,
}

/// `None` unless the type says that it is serialised, or `is_sent` does.
pub fn serialised(of: &Symbol, resolver: &Resolver<'_>, is_sent: bool) -> Option<Serialised> {
    let model = of.document.model();
    let supertypes = of.declaration().supertypes.iter().filter_map(|&it| model.last_name(it));
    let includes = supertypes.map(|it| of.document.slice(it).to_owned()).collect();
    let members: Vec<Symbol> = of.members().filter(|it| !it.name().is_empty()).collect();
    let mut found = Serialised { fields: Vec::new(), is_written: true, includes };
    found.fields = match of.family() {
        Family::Go => go(&members, is_sent)?,
        Family::Rust => return serde(of, &members, found),
        Family::Python => python(of, &members, resolver, is_sent)?,
        Family::Jvm | Family::JavaScript => annotated(of, &members, is_sent)?,
    };
    Some(found)
}

fn field(symbol: &Symbol, name: impl Into<String>) -> Field {
    Field { symbol: symbol.clone(), names: vec![("", name.into())], aliases: Vec::new() }
}

fn go(members: &[Symbol], is_sent: bool) -> Option<Vec<Field>> {
    let tagged = |member: &Symbol, format: &str| {
        let tag = member.document.slice(member.declaration().annotations.first()?.span);
        let mut pairs = tag.trim_matches('`').split_whitespace();
        let value = pairs.find_map(|it| it.strip_prefix(format)?.strip_prefix(":\""))?;
        value.split([',', '"']).next().map(str::to_owned)
    };
    let is_used = |format: &&str| {
        is_sent && *format == "json" || members.iter().any(|it| tagged(it, format).is_some())
    };
    let formats: Vec<&str> = GO_FORMATS.into_iter().filter(is_used).collect();
    let is_written = |it: &&Symbol| {
        it.kind() == Kind::Field
            && it.declaration().access == Access::Public
            && !it.is(Modifiers::EMBEDDED)
    };
    let named = |member: &Symbol| {
        let name = |&format: &&'static str| match tagged(member, format).filter(|it| !it.is_empty())
        {
            Some(name) => (name != "-").then_some((format, name)),
            None if matches!(format, "yaml" | "bson") => {
                Some((format, member.name().to_lowercase()))
            }
            None => matches!(format, "json" | "xml" | "toml")
                .then(|| (format, member.name().to_owned())),
        };
        Field { names: formats.iter().filter_map(name).collect(), ..field(member, "") }
    };
    (!formats.is_empty()).then(|| members.iter().filter(is_written).map(named).collect())
}

/// The code of the annotations whose last name is among `names`.
fn annotations<'a>(of: &'a Symbol, names: Names) -> impl Iterator<Item = Code<'a>> {
    let all = of.declaration().annotations.iter().filter(move |it| {
        names.has(of.document.slice(it.name).rsplit(['.', ':']).next().unwrap_or_default())
    });
    all.map(|it| Code::within(&of.document, it.span))
}

/// The strings after `key =`, or inside `key(…)`.
fn settings(of: &Symbol, names: Names, key: &str) -> Vec<String> {
    let values = |code: Code<'_>| {
        let starts = code.all().filter(|&at| code.text(at) == key);
        let strings = starts.flat_map(|at| {
            let opening = if code.text(at + 1) == "(" { at + 1 } else { at + 2 };
            code.strings(at + 1..code.partner(opening) + 1)
        });
        Vec::from_iter(strings.map(str::to_owned))
    };
    annotations(of, names).flat_map(values).collect()
}

fn serde(of: &Symbol, members: &[Symbol], mut found: Serialised) -> Option<Serialised> {
    const ATTRIBUTES: Names = Names("serde cfg_attr");
    let says = |it: &Symbol, names, word: &str| {
        annotations(it, names).any(|code| code.has(code.all(), word))
    };
    let derives = |word| says(of, Names("derive cfg_attr"), word);
    found.is_written = derives("Serialize");
    let is_replaced = ["transparent", "untagged", "into", "from", "try_from"]
        .iter()
        .any(|it| says(of, ATTRIBUTES, it));
    if !found.is_written && !derives("Deserialize") || is_replaced {
        return None;
    }
    let mut pending = vec![(of.clone(), members.to_vec(), String::new())];
    while let Some((owner, members, path)) = pending.pop() {
        let own_style = settings(&owner, ATTRIBUTES, "rename_all").into_iter();
        let shared_style =
            settings(of, ATTRIBUTES, "rename_all_fields").into_iter().filter(|_| owner != *of);
        let style = own_style.chain(shared_style).next().unwrap_or_default();
        for member in members.iter().filter(|it| matches!(it.kind(), Kind::Field | Kind::Variant)) {
            if says(member, ATTRIBUTES, "flatten") {
                let written = member.declaration().type_span.unwrap_or_default();
                found.includes.push(member.document.slice(written).to_owned());
            } else if !member.name().is_empty() && !says(member, ATTRIBUTES, "skip") {
                let renamed = settings(member, ATTRIBUTES, "rename").into_iter().next();
                let name = renamed
                    .unwrap_or_else(|| styled(member.name().trim_start_matches("r#"), &style));
                let aliases = settings(member, ATTRIBUTES, "alias");
                found.fields.push(Field { aliases, ..field(member, format!("{path}{name}")) });
                pending.push((member.clone(), member.members().collect(), format!("{name}.")));
            }
        }
    }
    for key in ["tag", "content"] {
        let names = settings(of, ATTRIBUTES, key).into_iter();
        found.fields.extend(names.map(|name| field(of, name)));
    }
    Some(found)
}

/// Jackson, Gson, kotlinx.serialization, Moshi, JSON-B, JAXB and class-transformer.
fn annotated(of: &Symbol, members: &[Symbol], is_sent: bool) -> Option<Vec<Field>> {
    let given_name = |member: &Symbol| {
        annotations(member, RENAMES).find_map(|code| {
            let arguments = code.arguments(code.all().find(|&at| code.text(at) == "(")?);
            let value = code
                .named(&arguments, &["name", "value", "localName"])
                .or(code.first_or_named(&arguments, &[]))?;
            let constant = code.text(value.end - 1);
            code.constant(value)
                .or(Some(constant.to_owned()))
                .filter(|it| !it.is_empty() && it != "}")
        })
    };
    let has = |it: &Symbol, names| annotations(it, names).next().is_some();
    let created =
        members.iter().filter(|it| it.kind() == Kind::Constructor).flat_map(Symbol::parameters);
    let created: Vec<Symbol> = created.filter(|it| has(it, RENAMES)).collect();
    if !(is_sent
        || has(of, MARKS_A_TYPE)
        || members.iter().chain(&created).any(|it| has(it, RENAMES)))
    {
        return None;
    }
    let naming = annotations(of, Names("JsonNaming")).next();
    let style = naming
        .map(|code| String::from_iter(code.all().map(|at| code.text(at))))
        .unwrap_or_default();
    // Gson and Moshi read fields; the others go by getters, where a class has them.
    let reads_fields = members.iter().any(|it| has(it, Names("SerializedName Json Expose")));
    let property = |getter: &Symbol| {
        let rest = ["get", "is"].iter().find_map(|it| getter.name().strip_prefix(it))?;
        let is_getter = getter.kind() == Kind::Function
            && rest.starts_with(char::is_uppercase)
            && getter.parameters().next().is_none();
        is_getter.then(|| {
            rest[..rest.ceil_char_boundary(1)].to_lowercase() + &rest[rest.ceil_char_boundary(1)..]
        })
    };
    let getter_of = |member: &Symbol| {
        let reads = |it: &&Symbol| {
            let code = Code::within(&it.document, it.declaration().body.unwrap_or_default());
            property(it).is_some_and(|name| {
                name == member.name()
                    || code.all().len() <= 6 && code.has(code.all(), member.name())
            })
        };
        members.iter().find(reads).filter(|_| !reads_fields)
    };
    let mut fields = Vec::new();
    for member in members {
        let getter = getter_of(member).filter(|_| member.kind() == Kind::Field);
        let document = &member.document;
        let modifiers = document.slice(member.declaration().span.to(member.declaration().name));
        let is_stored = match member.kind() {
            Kind::Variant => true,
            Kind::Field => !member.is(Modifiers::STATIC) && !modifiers.contains("transient "),
            _ => {
                has(member, RENAMES)
                    && !members
                        .iter()
                        .any(|it| it.kind() == Kind::Field && getter_of(it) == Some(member))
            }
        };
        if !is_stored || std::iter::once(member).chain(getter).any(|it| has(it, OMITS)) {
            continue;
        }
        let parameter = created.iter().find(|it| it.name() == member.name());
        let given = [Some(member), getter, parameter].into_iter().flatten().find_map(given_name);
        let own = getter.or(Some(member)).and_then(property).unwrap_or(member.name().to_owned());
        let others = annotations(member, Names("JsonAlias JsonNames"))
            .flat_map(|code| Vec::from_iter(code.strings(code.all()).map(str::to_owned)));
        let aliases = others.chain(settings(member, RENAMES, "alternate")).collect();
        fields.push(Field {
            aliases,
            ..field(member, given.unwrap_or_else(|| styled(&own, &style)))
        });
    }
    Some(fields)
}

/// pydantic, marshmallow, msgspec and Django REST framework.
fn python(
    of: &Symbol,
    members: &[Symbol],
    resolver: &Resolver<'_>,
    is_sent: bool,
) -> Option<Vec<Field>> {
    let says_model = |it: &Symbol| {
        let written =
            it.declaration().supertypes.iter().filter_map(|&id| it.document.model().last_name(id));
        written.into_iter().any(|name| MODELS.has(it.document.slice(name)))
    };
    let inherited = || resolver.supertypes(of).known;
    if !is_sent && !says_model(of) && !inherited().iter().any(says_model) {
        return None;
    }
    let style_of = |it: &Symbol| {
        let code = Code::within(&it.document, it.declaration().span);
        code.all()
            .find(|&at| code.text(at) == "alias_generator")
            .map(|at| code.text(at + 2).to_owned())
    };
    let style = style_of(of).or_else(|| inherited().iter().find_map(style_of)).unwrap_or_default();
    let named = |member: &Symbol| {
        let (it, document) = (member.declaration(), &member.document);
        let code = Code::within(document, it.span);
        let is_declared =
            it.type_span.is_some() || code.text(code.all().end.saturating_sub(1)) == ")";
        let is_omitted = code.all().any(|at| {
            code.text(at) == "ClassVar" || code.text(at) == "exclude" && code.text(at + 2) == "True"
        });
        let is_field =
            it.kind == Kind::Field && it.access == Access::Public && code.text(0) == member.name();
        let setting = |key: &str| {
            code.all().find(|&at| code.text(at) == key && at > 0).and_then(|at| code.string(at + 2))
        };
        let given = ["serialization_alias", "alias", "data_key"].into_iter().find_map(setting);
        let name = given.map_or_else(|| styled(member.name(), &style), str::to_owned);
        (is_field && is_declared && !is_omitted && member.name() != "model_config")
            .then(|| field(member, name))
    };
    Some(members.iter().filter_map(named).collect())
}

/// `name` in the case that `style` speaks of, such as `camelCase` or `SnakeCaseStrategy`.
fn styled(name: &str, style: &str) -> String {
    let (style, parts) = (style.to_lowercase(), name_parts(name));
    let capital = |it: &String| {
        it[..it.ceil_char_boundary(1)].to_uppercase() + &it[it.ceil_char_boundary(1)..]
    };
    let has = |word| style.contains(word);
    let joined = match () {
        _ if has("snake") => parts.join("_"),
        _ if has("kebab") => parts.join("-"),
        _ if has("pascal") || has("uppercamel") => return parts.iter().map(capital).collect(),
        _ if has("camel") => {
            parts.iter().take(1).cloned().chain(parts.iter().skip(1).map(capital)).collect()
        }
        _ if has("lowercase") => name.to_lowercase(),
        _ => name.to_owned(),
    };
    if has("screaming") || has("upper") { joined.to_uppercase() } else { joined }
}
