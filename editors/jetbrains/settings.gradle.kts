rootProject.name = "afterpass-jetbrains"

// A build of its own, so that it compiles and is tested without the IntelliJ Platform.
includeBuild("core")
