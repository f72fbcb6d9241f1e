package dev.tilesmith.cli;

import dev.tilesmith.dsl.Program;
import dev.tilesmith.dsl.TraceException;
import dev.tilesmith.plan.InputException;
import dev.tilesmith.runtime.Operator;
import dev.tilesmith.samples.Sample;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Loads an author's classes, finds the kernels in them, and tells their failures from ours. */
final class AuthorClasses extends URLClassLoader {
    private static final String NAME = "author";

    private final Map<String, byte[]> compiled;

    /** Classes that were {@code compiled} just now come before those on the class path. */
    AuthorClasses(List<Path> classPath, Map<String, byte[]> compiled) {
        super(
                NAME,
                classPath.stream().map(AuthorClasses::url).toArray(URL[]::new),
                AuthorClasses.class.getClassLoader());
        this.compiled = compiled;
    }

    /** A failure that arose in an author's code, as a line that starts with the place. */
    static Optional<String> blame(Throwable failure) {
        Throwable cause = failure.getCause();
        if (failure instanceof TraceException) {
            return Optional.ofNullable(failure.getMessage());
        }
        return Optional.ofNullable(cause)
                .flatMap(AuthorClasses::blame)
                .or(() -> Stream.of(failure.getStackTrace())
                        .filter(frame -> NAME.equals(frame.getClassLoaderName()))
                        .findFirst()
                        .map(frame -> frame.getFileName() + ":" + frame.getLineNumber() + ": " + failure));
    }

    /**
     * What these classes and those nested in them offer: static {@link Sample} and {@link Operator} fields, and the
     * programs with a constructor of no arguments that none of those uses. Each comes with that field or constructor.
     */
    Map<Sample, Member> samples(Collection<String> classNames) {
        try {
            List<Class<?>> classes = classNames.stream()
                    .map(this::load)
                    .flatMap(AuthorClasses::withNested)
                    .distinct()
                    .toList();
            Map<Sample, Member> samples = new LinkedHashMap<>(constants(classes, Sample.class));
            for (var constant : constants(classes, Operator.class).entrySet()) {
                Operator operator = constant.getKey();
                if (samples.keySet().stream()
                        .noneMatch(sample -> sample.operator().equals(operator))) {
                    samples.put(Sample.of(operator), constant.getValue());
                }
            }
            for (Class<?> type : classes) {
                if (samples.keySet().stream()
                        .flatMap(sample -> sample.operator().programs().stream())
                        .noneMatch(program -> program.getClass() == type)) {
                    addProgram(type, samples);
                }
            }
            return samples;
        } catch (InvocationTargetException | ExceptionInInitializerError e) {
            throw new InputException(blame(e).orElseGet(() -> String.valueOf(e.getCause())), e);
        } catch (ReflectiveOperationException | LinkageError e) {
            throw new InputException("cannot load a class: " + e + "; check --class-path and the Java version", e);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = compiled.get(name);
        return bytes == null ? super.findClass(name) : defineClass(name, bytes, 0, bytes.length);
    }

    /** An edited copy of a built-in kernel is the author's, even under the same name. */
    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!compiled.containsKey(name)) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded == null ? findClass(name) : loaded;
    }

    private Class<?> load(String name) {
        try {
            return loadClass(name);
        } catch (ClassNotFoundException e) {
            throw new InputException(
                    "there is no class '" + name + "' on --class-path; give its full name, as in com.example.Twice", e);
        }
    }

    private static Stream<Class<?>> withNested(Class<?> type) {
        return Stream.concat(
                Stream.of(type),
                Stream.of(type.getDeclaredClasses())
                        .sorted(Comparator.comparing(Class::getName))
                        .flatMap(AuthorClasses::withNested));
    }

    private static <T> Map<T, Field> constants(List<Class<?>> classes, Class<T> kind) throws IllegalAccessException {
        Map<T, Field> values = new LinkedHashMap<>();
        for (Class<?> type : classes) {
            for (Field field : type.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers()) && field.getType() == kind && field.trySetAccessible()) {
                    Optional.ofNullable(kind.cast(field.get(null)))
                            .ifPresent(value -> values.putIfAbsent(value, field));
                }
            }
        }
        return values;
    }

    private static void addProgram(Class<?> type, Map<Sample, Member> samples) throws ReflectiveOperationException {
        if (Program.class.isAssignableFrom(type) && !Modifier.isAbstract(type.getModifiers())) {
            for (Constructor<?> constructor : type.getDeclaredConstructors()) {
                if (constructor.getParameterCount() == 0 && constructor.trySetAccessible()) {
                    samples.put(Sample.of(Operator.of((Program) constructor.newInstance())), constructor);
                }
            }
        }
    }

    private static URL url(Path entry) {
        try {
            return entry.toUri().toURL();
        } catch (MalformedURLException e) {
            throw new InputException("cannot put " + entry + " on the class path; check the path", e);
        }
    }
}
