package com.intellij.ide.trustedProjects;

import com.intellij.openapi.project.Project;

public interface TrustedProjects {
    static boolean isProjectTrusted(Project project) {
        return false;
    }
}
