package com.intellij.lang.annotation;

import com.intellij.codeInsight.intention.IntentionAction;
import com.intellij.codeInspection.ProblemHighlightType;
import com.intellij.openapi.util.TextRange;

public interface AnnotationBuilder {
    AnnotationBuilder range(TextRange range);

    AnnotationBuilder tooltip(String html);

    AnnotationBuilder highlightType(ProblemHighlightType type);

    AnnotationBuilder withFix(IntentionAction fix);

    void create();
}
