//! What a class file says of its class.

use std::path::PathBuf;

use cafebabe::attributes::{AttributeData, AttributeInfo};
use cafebabe::descriptors::{FieldDescriptor, FieldType, ReturnDescriptor};
use cafebabe::{ClassAccessFlags, FieldAccessFlags, MethodAccessFlags, ParseOptions};

use crate::answer::Signature;

/// That of Java 25. Newer files are read as long as they can be.
const NEWEST_KNOWN: u16 = 69;

pub struct Class {
    /// As in `java/util/Map$Entry`.
    pub name: String,
    pub archive: PathBuf,
    pub head: String,
    pub supertypes: Vec<String>,
    pub members: Vec<Member>,
    pub is_deprecated: bool,
}

pub struct Member {
    /// `<init>` for a constructor.
    pub name: String,
    pub is_method: bool,
    pub signature: Signature,
    /// The class that it gives, unless that depends on type arguments.
    pub result: Option<String>,
}

pub fn simple(name: &str) -> &str {
    name.rsplit(['/', '$']).next().unwrap_or(name)
}

fn spelt(descriptor: &FieldDescriptor<'_>) -> String {
    let name = match &descriptor.field_type {
        FieldType::Object(class) => simple(class),
        FieldType::Byte => "byte",
        FieldType::Char => "char",
        FieldType::Double => "double",
        FieldType::Float => "float",
        FieldType::Integer => "int",
        FieldType::Long => "long",
        FieldType::Short => "short",
        FieldType::Boolean => "boolean",
    };
    format!("{name}{}", "[]".repeat(descriptor.dimensions.into()))
}

fn is_deprecated(attributes: &[AttributeInfo<'_>]) -> bool {
    attributes.iter().any(|it| matches!(it.data, AttributeData::Deprecated))
}

fn method(class: &str, method: &cafebabe::MethodInfo<'_>) -> Member {
    let has = |flag| method.access_flags.contains(flag);
    let (mut parameters, takes_more) = (
        Vec::from_iter(method.descriptor.parameters.iter().map(spelt)),
        has(MethodAccessFlags::VARARGS),
    );
    if let Some(last) = parameters.last_mut().filter(|_| takes_more) {
        *last = format!("{}...", last.strip_suffix("[]").unwrap_or(last));
    }
    let result = if let ReturnDescriptor::Return(it) = &method.descriptor.return_type {
        Some(it)
    } else {
        None
    };
    let name = if method.name == "<init>" {
        simple(class).to_owned()
    } else {
        format!("{} {}", result.map_or("void".to_owned(), spelt), method.name)
    };
    let is_generic = method
        .attributes
        .iter()
        .any(|it| matches!(&it.data, AttributeData::Signature(text) if text.contains(")T")));
    Member {
        name: method.name.to_string(),
        is_method: true,
        result: result.filter(|it| it.dimensions == 0 && !is_generic).and_then(|it| {
            if let FieldType::Object(class) = &it.field_type {
                Some(class.to_string())
            } else {
                None
            }
        }),
        signature: Signature {
            text: format!(
                "{}{name}({})",
                if has(MethodAccessFlags::STATIC) { "static " } else { "" },
                parameters.join(", ")
            ),
            positional: vec![(None, true); parameters.len().saturating_sub(takes_more.into())],
            takes_more,
            is_deprecated: is_deprecated(&method.attributes),
            ..Signature::default()
        },
    }
}

impl Class {
    /// The error completes "the class file …".
    pub fn read(bytes: &[u8], archive: PathBuf) -> Result<Self, String> {
        let version = bytes
            .get(6..8)
            .filter(|_| bytes.starts_with(&[0xca, 0xfe]))
            .map_or(0, |it| u16::from_be_bytes([it[0], it[1]]));
        let file = cafebabe::parse_class_with_options(
            bytes,
            ParseOptions::default().parse_bytecode(false),
        )
        .map_err(|why| match version {
            ..=NEWEST_KNOWN => {
                format!("is damaged ({why}); delete its JAR and let the build fetch it again")
            }
            _ => format!(
                "is for Java {}, which is newer than Afterpass reads; update Afterpass",
                version - 44
            ),
        })?;
        let name = file.this_class.to_string();
        let is_hidden = MethodAccessFlags::PRIVATE | MethodAccessFlags::SYNTHETIC;
        let methods = file
            .methods
            .iter()
            .filter(|it| !it.access_flags.intersects(is_hidden) && it.name != "<clinit>");
        let fields = file.fields.iter().filter(|it| {
            !it.access_flags.intersects(FieldAccessFlags::PRIVATE | FieldAccessFlags::SYNTHETIC)
        });
        let fields = fields.map(|it| Member {
            name: it.name.to_string(),
            is_method: false,
            result: None,
            signature: Signature {
                text: format!("{} {}", spelt(&it.descriptor), it.name),
                is_deprecated: is_deprecated(&it.attributes),
                ..Signature::default()
            },
        });
        let supertypes = Vec::from_iter(
            file.super_class.iter().chain(&file.interfaces).map(|it| it.to_string()),
        );
        let above = Vec::from_iter(
            supertypes.iter().filter(|it| *it != "java/lang/Object").map(|it| simple(it)),
        );
        let keyword = if file.access_flags.contains(ClassAccessFlags::INTERFACE) {
            "interface"
        } else {
            "class"
        };
        Ok(Self {
            head: format!(
                "{keyword} {}{}{}",
                simple(&name),
                if above.is_empty() { "" } else { " : " },
                above.join(", ")
            ),
            members: methods.map(|it| method(&name, it)).chain(fields).collect(),
            is_deprecated: is_deprecated(&file.attributes),
            supertypes,
            archive,
            name,
        })
    }
}
