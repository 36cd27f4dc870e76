package com.intellij.ide.trustedProjects;

import com.intellij.openapi.project.Project;
import com.intellij.util.messages.Topic;

public interface TrustedProjectsListener {
    Topic<TrustedProjectsListener> TOPIC = null;

    void onProjectTrusted(Project project);

    void onProjectUntrusted(Project project);
}
