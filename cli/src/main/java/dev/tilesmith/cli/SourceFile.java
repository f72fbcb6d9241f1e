package dev.tilesmith.cli;

import dev.tilesmith.plan.InputException;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Writer;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** Compiles one Java file in memory, against Tilesmith and a class path. */
final class SourceFile {
    private static final int MAX_BYTES = 4 << 20;

    private SourceFile() {}

    /** The bytes of each of its classes, by name. */
    static Map<String, byte[]> compile(Path file, List<Path> classPath) {
        JavaFileObject source = source(file);
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        if (compiler == null) {
            throw new InputException(
                    "this Java has no compiler for " + file + "; set JAVA_HOME to a JDK, or use --class-path");
        }
        String path = Stream.concat(
                        Stream.of(System.getProperty("java.class.path")),
                        classPath.stream().map(Path::toString))
                .collect(Collectors.joining(File.pathSeparator));
        List<String> options = List.of("-g", "-proc:none", "-sourcepath", "", "-classpath", path);
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        try (ClassFiles output = new ClassFiles(compiler.getStandardFileManager(diagnostics, Locale.ROOT, null))) {
            if (!compiler.getTask(Writer.nullWriter(), output, diagnostics, options, null, List.of(source))
                    .call()) {
                throw new InputException(describe(file, diagnostics.getDiagnostics()));
            }
            Map<String, byte[]> classes = new TreeMap<>();
            output.written.forEach((name, bytes) -> classes.put(name, bytes.toByteArray()));
            return classes;
        } catch (IOException e) {
            throw new InputException("cannot compile " + file + ": " + e.getMessage(), e);
        }
    }

    private static String describe(Path file, List<Diagnostic<? extends JavaFileObject>> diagnostics) {
        var errors = diagnostics.stream()
                .filter(each -> each.getKind() == Diagnostic.Kind.ERROR)
                .toList();
        if (errors.isEmpty()) {
            return file + " is too deeply nested for the Java compiler; split its longest expression";
        }
        var first = errors.getFirst();
        return file
                + (first.getLineNumber() > 0 ? ":" + first.getLineNumber() : "")
                + ": "
                + first.getMessage(Locale.ROOT).replaceAll("\\R\\s*", "; ").replaceAll(" +", " ")
                + (errors.size() > 1 ? " (and " + Text.count(errors.size() - 1L, "more error") + ")" : "");
    }

    /** As under the {@code java} launcher, a public class need not have the file's name. */
    private static JavaFileObject source(Path file) {
        String text = read(file);
        return new SimpleJavaFileObject(file.toUri(), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                return text;
            }

            @Override
            public boolean isNameCompatible(String simpleName, JavaFileObject.Kind kind) {
                return !simpleName.endsWith("-info");
            }
        };
    }

    private static String read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new InputException(file + " is over the limit of 4 MiB; compile it, and use --class-path");
            }
            // Some editors start a file with a byte order mark, which Java's grammar does not allow.
            return StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString()
                    .replaceFirst("^\\uFEFF", "");
        } catch (NoSuchFileException e) {
            throw new InputException("cannot read " + file + ": no such file; check the path", e);
        } catch (CharacterCodingException e) {
            throw new InputException(file + " is not UTF-8; save it in that encoding", e);
        } catch (IOException e) {
            throw new InputException("cannot read " + file + "; check that it is a readable file", e);
        }
    }

    private static final class ClassFiles extends ForwardingJavaFileManager<JavaFileManager> {
        final Map<String, ByteArrayOutputStream> written = new HashMap<>();

        ClassFiles(JavaFileManager inputs) {
            super(inputs);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                JavaFileManager.Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new SimpleJavaFileObject(URI.create("memory:///class"), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return written.computeIfAbsent(name, _ -> new ByteArrayOutputStream());
                }
            };
        }
    }
}
