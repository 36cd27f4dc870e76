package com.intellij.openapi.wm;

import com.intellij.openapi.Disposable;

public interface StatusBarWidget extends Disposable {
    String ID();
}
