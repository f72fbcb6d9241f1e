package dev.tilesmith.codegen.lower;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.codegen.layout.Layouts;
import dev.tilesmith.ir.Buffer;
import dev.tilesmith.ir.DeadCode;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TileKernel;
import dev.tilesmith.ir.Value;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shares out a kernel's statements between its warps. Usually all warps run all of them. A kernel with producers is cut
 * along its first pipelined loop: fetchers copy the staged tiles, producers fill shared tiles and store results as far
 * as no earlier iteration matters, and consumers do the rest. Whatever else a role needs, it computes for itself.
 *
 * @param all one role, or fetchers, producers if they have any work, and consumers
 * @param loop the index of the loop that they share
 * @param handedOver the tiles that producers fill for consumers, besides the staged ones
 */
public record Roles(List<Role> all, @Nullable Value loop, List<Buffer> handedOver) {
    /** One slot for each role. */
    private static final int LEAST_STAGES = 3;

    /** What some warps run. */
    public record Role(TileKernel kernel, Layouts layouts) {}

    public static Roles of(TileKernel kernel, Target target) {
        return firstPipeline(kernel.body())
                .filter(_ -> kernel.hasProducers())
                .flatMap(loop -> cut(kernel, loop, target))
                .orElseGet(() -> new Roles(List.of(role(kernel, kernel.body(), target)), null, List.of()));
    }

    boolean isReadByGroups(Buffer buffer) {
        return all.stream().anyMatch(role -> role.layouts.groupProducts().reads(buffer));
    }

    private static Optional<Roles> cut(TileKernel kernel, Statement.Loop loop, Target target) {
        History history = new History(kernel, loop);
        List<Buffer> staged =
                loop.staged().stream().map(Statement.Stage::buffer).toList();
        List<Statement> within = Statement.flatten(loop.body());
        List<Buffer> filled = allocated(loop.body())
                .filter(buffer -> !history.affects(buffer) && isFilledFirst(buffer, loop))
                .toList();
        List<Statement> all = Statement.flatten(kernel.body());
        List<Statement> stores = within.stream()
                .filter(s -> s instanceof Statement.Store store && !history.affects(store) && isAlone(store, all))
                .toList();

        List<Statement> consumer = DeadCode.slice(
                kernel.body(),
                s -> stores.contains(s)
                        || (s instanceof Statement.Write write
                                && filled.contains(write.target().buffer())),
                List.of());
        if (!hasLoop(consumer, loop)
                || history.affects(loop.index())
                || staged.stream().anyMatch(history::affects)) {
            return Optional.empty();
        }
        List<Buffer> handedOver =
                allocated(Statement.flatten(consumer)).filter(filled::contains).toList();
        List<Statement> fetcher = DeadCode.slice(kernel.body(), DeadCode::isEffect, staged);
        List<Statement> producer =
                DeadCode.slice(kernel.body(), s -> DeadCode.isEffect(s) && !stores.contains(s), handedOver);
        List<Role> roles = Stream.of(fetcher, producer, consumer)
                .filter(body -> hasLoop(body, loop))
                .map(body -> role(kernel, body, target))
                .toList();
        return Optional.of(new Roles(roles, loop.index(), handedOver));
    }

    private static boolean hasLoop(List<Statement> body, Statement.Loop loop) {
        return Statement.flatten(body).stream()
                .anyMatch(s -> s instanceof Statement.Loop kept && kept.index().equals(loop.index()));
    }

    private static Role role(TileKernel kernel, List<Statement> body, Target target) {
        TileKernel part = kernel.with(body);
        return new Role(part, new Layouts(part, target));
    }

    /** It may lie in branches, but in no other loop. */
    private static Optional<Statement.Loop> firstPipeline(List<Statement> statements) {
        return statements.stream()
                .flatMap(statement -> switch (statement) {
                    case Statement.Loop loop
                    when loop.stages() >= LEAST_STAGES && !loop.staged().isEmpty() -> Stream.of(loop);
                    case Statement.Branch branch ->
                        Stream.of(branch.then(), branch.otherwise()).flatMap(body -> firstPipeline(body).stream());
                    default -> Stream.<Statement.Loop>empty();
                })
                .findFirst();
    }

    private static Stream<Buffer> allocated(List<Statement> statements) {
        return statements.stream()
                .flatMap(s -> s instanceof Statement.Allocate allocate ? Stream.of(allocate.buffer()) : Stream.empty());
    }

    /** Whether all reads of an iteration see what the buffer holds at its end. */
    private static boolean isFilledFirst(Buffer buffer, Statement.Loop loop) {
        Predicate<Statement> reads =
                s -> History.source(s).filter(buffer::equals).isPresent();
        return loop.body().stream()
                .map(statement -> Statement.flatten(List.of(statement)))
                .dropWhile(nested -> nested.stream().noneMatch(reads))
                .flatMap(List::stream)
                .noneMatch(s ->
                        s instanceof Statement.Write w && w.target().buffer().equals(buffer));
    }

    /** Whether no other access has to keep its order with a store. */
    private static boolean isAlone(Statement.Store store, List<Statement> all) {
        return !store.target().tensor().inPlace()
                && all.stream()
                                .flatMap(s -> s.window().stream())
                                .filter(w -> w.tensor().equals(store.target().tensor()))
                                .count()
                        == 1;
    }
}
