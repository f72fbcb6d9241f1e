package dev.tilesmith.codegen.launcher;

import static dev.tilesmith.codegen.launcher.RuntimeTypes.OPTIONAL_TENSOR;
import static dev.tilesmith.codegen.launcher.RuntimeTypes.SAVED_FORWARD;
import static dev.tilesmith.codegen.launcher.RuntimeTypes.TENSOR;
import static dev.tilesmith.codegen.launcher.RuntimeTypes.TENSORS;
import static javax.lang.model.element.Modifier.FINAL;
import static javax.lang.model.element.Modifier.PRIVATE;
import static javax.lang.model.element.Modifier.PUBLIC;
import static javax.lang.model.element.Modifier.STATIC;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.TypeSpec;
import dev.tilesmith.plan.Signature;
import dev.tilesmith.plan.TensorSpec;
import java.util.List;

/** The nested classes in which a launcher returns tensors. */
final class ResultClasses {
    private ResultClasses() {}

    /** A closeable class with a method for each output of a program. */
    static TypeSpec.Builder outputs(ClassName name, Signature signature, String pass) {
        TypeSpec.Builder type = TypeSpec.classBuilder(name)
                .addJavadoc("What the $L pass gives. Closing it frees the tensors.\n", pass)
                .addModifiers(PUBLIC, STATIC)
                .addSuperinterface(AutoCloseable.class)
                .addField(TENSORS, "tensors", PRIVATE, FINAL)
                .addMethod(MethodSpec.constructorBuilder()
                        .addModifiers(PRIVATE)
                        .addParameter(TENSORS, "tensors")
                        .addStatement("this.tensors = tensors")
                        .build());
        Names names = Names.forMembers();
        for (TensorSpec tensor : signature.tensors()) {
            if (tensor.role() == TensorSpec.Role.OUT) {
                type.addMethod(accessor(names.member(tensor.name()), tensor, signature));
            }
        }
        return type.addMethod(MethodSpec.methodBuilder("close")
                .addAnnotation(Override.class)
                .addModifiers(PUBLIC)
                .addStatement("tensors.close()")
                .build());
    }

    /** The outputs with {@code backward}, which also comes without its optional arguments. */
    static TypeSpec training(ClassName name, ClassName outputs, ClassName gradients, List<TensorSpec> inputs) {
        TypeSpec.Builder type = TypeSpec.classBuilder(name)
                .addJavadoc("Outputs that a backward pass can follow, while open and unchanged.\n")
                .addModifiers(PUBLIC, STATIC, FINAL)
                .superclass(outputs)
                .addField(SAVED_FORWARD, "saved", PRIVATE, FINAL)
                .addMethod(MethodSpec.constructorBuilder()
                        .addModifiers(PRIVATE)
                        .addParameter(SAVED_FORWARD, "saved")
                        .addStatement("super(saved.outputs())")
                        .addStatement("this.saved = saved")
                        .build());
        List<TensorSpec> required =
                inputs.stream().filter(input -> !input.optional()).toList();
        if (required.size() < inputs.size()) {
            type.addMethod(backward(gradients, required));
        }
        return type.addMethod(backward(gradients, inputs)).build();
    }

    private static MethodSpec accessor(String name, TensorSpec tensor, Signature signature) {
        MethodSpec.Builder method = MethodSpec.methodBuilder(name)
                .addJavadoc("{@return $L}\n", Javadoc.tensor(tensor))
                .addModifiers(PUBLIC)
                .returns(TENSOR)
                .addStatement("return tensors.get($S)", tensor.name());
        signature.tensors().stream()
                .filter(input -> input.optional() && input.name().equals(tensor.presentWith()))
                .forEach(input -> method.addJavadoc("It exists only if the call had {@code $L}.\n", input.name()));
        if (tensor.optional()) {
            method.addJavadoc("It exists unless the call declined it.\n");
        }
        return method.build();
    }

    private static MethodSpec backward(ClassName gradients, List<TensorSpec> inputs) {
        MethodSpec.Builder method = MethodSpec.methodBuilder("backward")
                .addJavadoc("Runs the backward pass.\n\n")
                .addModifiers(PUBLIC)
                .returns(gradients);
        CodeBlock.Builder call = CodeBlock.builder().add("this.saved.backward()");
        Names names = Names.forMembers();
        for (TensorSpec input : inputs) {
            String name = names.member(input.name());
            String orNull = input.optional() ? "; or null" : "";
            method.addJavadoc("@param $L $L$L\n", name, Javadoc.tensor(input), orNull);
            method.addParameter(input.optional() ? OPTIONAL_TENSOR : TENSOR, name);
            call.add(".with($S, $N)", input.name(), name);
        }
        return method.addJavadoc("@return the gradients, which are closed separately\n")
                .addStatement("return new $T($L.run())", gradients, call.build())
                .build();
    }
}
