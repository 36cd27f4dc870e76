#!/usr/bin/env bash
# Type-checks the IDE adapter without an IDE: against the API of 2018.3, and newer-api/.
# Usage: run.sh CACHE
set -euo pipefail
mkdir -p "${1:?give a folder for the downloads}"
cache=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

core=core/build/classes/java/main
# Starting Gradle costs more than the rest, so only when it has something to do.
if [[ ! -d $core || -n $(find core/src/main -newer "$core" -print -quit) ]]; then
    gradle --no-daemon --quiet -p core classes
    touch "$core"
fi
typecheck/fetch-platform.sh "$cache"

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir "$work"/{source,newer,adapter}
jars=$(find "$cache/debian/usr/share/java" -type f -name '*.jar' ! -name '*jdt*' -printf ':%p')
platform=$cache/classes$jars

# A new member goes before the last brace of its type's old source. A mistake in one shows below,
# as a member that javac cannot find.
while read -r type member; do
    old=("$cache"/source/*/src/"${type//.//}.java")
    source=$(<"${old[0]}")
    printf '%s\n%s\n}\n' "${source%\}*}" "$member" >"$work/source/${type##*.}.java"
done < <(grep -v '^#' typecheck/newer-api/members.txt)
java -XX:TieredStopAtLevel=1 -cp "$cache/debian/usr/share/java/eclipse-jdt-core.jar" \
    org.eclipse.jdt.internal.compiler.batch.Main -8 -proceedOnError -nowarn -proc:none \
    -encoding UTF-8 -cp "$platform" -d "$work/newer" "$work/source" typecheck/newer-api \
    >"$cache/newer.log" 2>&1 || true

# LSP4J and Gson are left out, so this also fails if the adapter meets one of their types.
mapfile -t sources < <(find src/main/java -name '*.java')
javac -J-XX:TieredStopAtLevel=1 -Xlint:all,-serial,-classfile,-path -Werror -proc:none -encoding UTF-8 \
    -cp "$core:$work/newer:$platform" -d "$work/adapter" "${sources[@]}"

while read -r class; do
    if [[ ! -f $work/adapter/${class//.//}.class ]]; then
        echo "error: plugin.xml names $class, which does not exist" >&2
        exit 1
    fi
done < <(grep -o 'afterpass\.ide\.[A-Za-z]*' src/main/resources/META-INF/plugin.xml)
echo "The adapter type-checks (${#sources[@]} files)."
