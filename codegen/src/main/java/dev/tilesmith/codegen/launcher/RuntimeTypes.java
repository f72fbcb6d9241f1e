package dev.tilesmith.codegen.launcher;

import com.palantir.javapoet.AnnotationSpec;
import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.TypeName;
import org.jspecify.annotations.Nullable;

/** The classes that launchers use. They go by name because the runtime depends on this module. */
final class RuntimeTypes {
    private static final String RUNTIME = "dev.tilesmith.runtime";

    static final ClassName DEVICE = ClassName.get(RUNTIME, "Device");
    static final ClassName OPERATOR = ClassName.get(RUNTIME, "Operator");
    static final ClassName TENSOR = ClassName.get(RUNTIME, "DeviceTensor");
    static final ClassName TENSORS = ClassName.get(RUNTIME, "Tensors");
    static final ClassName LAUNCHER = ClassName.get(RUNTIME + ".launcher", "Launcher");
    static final ClassName SAVED_FORWARD = ClassName.get(RUNTIME + ".launcher", "SavedForward");
    static final TypeName OPTIONAL_TENSOR =
            TENSOR.annotated(AnnotationSpec.builder(Nullable.class).build());

    private RuntimeTypes() {}
}
