#!/usr/bin/env bash
# Puts the API of IntelliJ IDEA 2018.3, from Debian 12, into the folder given. Needs no root.
set -euo pipefail
mkdir -p "$1"
cd "$1"
[[ -f complete ]] && exit

mkdir -p apt/{lists/partial,sources,cache} debs source classes
cat >apt/sources/bookworm.sources <<SOURCES
Types: deb deb-src
URIs: ${DEBIAN_MIRROR:-http://deb.debian.org/debian}
Suites: bookworm
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg
SOURCES
apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/apt/sources"
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt/cache"
    -o Dir::State::Status=/dev/null -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
(
    cd debs
    "${apt[@]}" source --download-only intellij-community-idea
    "${apt[@]}" download libintellij-{core,extensions,jps-model,platform-api,utils}-java \
        lib{jetbrains-annotations,jdom2-intellij,trove-intellij,picocontainer,eclipse-jdt-core}-java
)
for package in debs/*.deb; do dpkg-deb --extract "$package" debian; done
tar --extract --file debs/*.orig.tar.xz --directory source --strip-components=2 \
    --wildcards '*/platform/*-api/src' '*/platform/analysis-impl/src' '*/platform/editor-ui-ex/src'

# Debian's jars lack most of the API. Its source needs libraries that are not here, but ecj writes
# classes with the right signatures in spite of errors.
jars=$(find debian/usr/share/java -type f -name '*.jar' ! -name '*jdt*' -printf '%p:')
java -Xmx1g -XX:TieredStopAtLevel=1 -cp debian/usr/share/java/eclipse-jdt-core.jar \
    org.eclipse.jdt.internal.compiler.batch.Main -8 -proceedOnError -nowarn -proc:none \
    -encoding UTF-8 -cp "$jars" -d classes \
    source/{platform-api,diff-api,editor-ui-api,lang-api,projectModel-api,analysis-api}/src \
    source/editor-ui-ex/src source/analysis-impl/src/com/intellij/codeInsight/daemon >ecj.log 2>&1 || true
if [[ ! -f classes/com/intellij/openapi/wm/ToolWindowFactory.class ]]; then
    echo "error: the platform's API did not compile; see $PWD/ecj.log" >&2
    exit 1
fi
rm -r apt debs
touch complete
