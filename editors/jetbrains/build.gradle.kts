plugins {
    java
    id("org.jetbrains.intellij.platform") version "2.20.1"
}

group = "afterpass"
version = "0.1.0"

repositories {
    mavenCentral()
    intellijPlatform { defaultRepositories() }
}

dependencies {
    implementation("afterpass:afterpass-core")
    intellijPlatform { intellijIdea("2026.2") }
}

tasks.withType<JavaCompile>().configureEach {
    options.release = 25
    options.encoding = "UTF-8"
}

intellijPlatform {
    buildSearchableOptions = false
    instrumentCode = false
    pluginConfiguration {
        ideaVersion {
            sinceBuild = "262"
            untilBuild = provider { null }
        }
    }
    pluginVerification { ides { recommended() } }
}
