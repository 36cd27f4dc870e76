package com.intellij.execution;

import com.intellij.openapi.project.Project;

/** Not new, but written in Kotlin, which ecj does not compile. */
public interface RunManager {
    static RunManager getInstance(Project project) {
        return null;
    }

    RunnerAndConfigurationSettings getSelectedConfiguration();
}
