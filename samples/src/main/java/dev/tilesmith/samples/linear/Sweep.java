package dev.tilesmith.samples.linear;

import static dev.tilesmith.ir.DType.F32;
import static dev.tilesmith.samples.linear.Side.MAIN;

import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Tiling;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries the state through a sequence, or its gradient back through it, chunk by chunk. A block
 * has some values of one head.
 *
 * <p>With few heads, time is cut into segments too. Each takes a state S to {@code S M + B}. Two
 * launches find M and B for every segment, a third chains them, and the sweep starts all at once.
 *
 * @param reading READER for the state, WRITER for its gradient
 * @param values has the input: v as its writer, or do as its reader
 * @param first the state before the sweep; it may be absent
 * @param last the state after the sweep; it may be absent
 * @param output o or dv, if it is wanted
 * @param solved u or du, if it is wanted
 * @param snapshots for the states at which every {@code snapshotSteps} are entered, if they are
 *     wanted
 */
record Sweep(
    LinearPass pass,
    Role reading,
    Side values,
    Tensor first,
    Tensor last,
    @Nullable Tensor output,
    @Nullable Tensor solved,
    @Nullable Tensor snapshots,
    Dim snapshotSteps) {

  /** Shorter segments would take more memory than their inputs. */
  private static final int SEGMENT_STEPS = 512;

  private static final int MAX_SEGMENTS = 64;

  /** How blocks are cut. */
  private record Shape(int steps, int values, int residentBlocks, Dim segments) {}

  /** One block of a sweep. */
  private record Block(Head head, Span keys, Span values, Tile segment, Tiling chunks) {}

  void launch(PlanBuilder plan, boolean split) {
    int width = Math.max(16, pass.valueWidth.paddedSize()), keys = pass.keyWidth.paddedSize();
    boolean heavy = keys > 128 || pass.q.dtype() == F32;
    // More rows in a block share the work on the keys; fewer give more blocks.
    int rows = plan.tunable("BV", Math.min(width, heavy ? 64 : 128), Math.min(width, 64));
    // Longer chunks halve the barriers, but make the low-rank operators' inverse four times the
    // work.
    int steps =
        heavy || pass.variant.isLowRank()
            ? Chunk.STEPS
            : plan.tunable("BT", Chunk.STEPS, 32, longestChunk());
    int resident =
        heavy || rows * keys > 64 * 128
            ? 2
            : plan.tunable("RESIDENT", rows * keys > 64 * 64 ? 3 : 4, 2);
    if (!split) {
      plan.launch("sweep", p -> sweep(p, new Shape(steps, rows, resident, Dim.of(1)), null));
      return;
    }
    Dim blocks = pass.sequences.count().times(pass.heads).times(pass.valueWidth.ceilDiv(rows));
    Dim segments =
        Dim.of(128L * resident)
            .div(blocks)
            .min(pass.sequences.meanLength().div(Dim.of(SEGMENT_STEPS)))
            .min(Dim.of(MAX_SEGMENTS))
            .max(Dim.of(1));
    Shape shape = new Shape(steps, rows, resident, segments);
    Tensor offsets = perSegment(plan, "offsets", segments, pass.valueWidth);
    Tensor maps =
        perSegment(
            plan, "maps", segments, pass.variant.isLowRank() ? pass.keyWidth : pass.valueWidth);
    Tensor starts = perSegment(plan, "starts", segments, pass.valueWidth);
    plan.launch("offsets", p -> summarise(p, shape, offsets, true));
    plan.launch("maps", p -> summarise(p, shape, maps, false));
    plan.launch("chain", p -> chain(p, segments, offsets, maps, starts));
    plan.launch("sweep", p -> sweep(p, shape, starts));
  }

  /** Channel gates would seldom be tame over 64 steps, and snapshots fall between chunks. */
  private int longestChunk() {
    return channelGates() == 0 && (snapshots == null || snapshotSteps.size() >= 64) ? 64 : 32;
  }

  private long channelGates() {
    return Stream.concat(pass.keys().gates().stream(), values.gates().stream())
        .filter(gate -> !Side.isScalar(gate))
        .count();
  }

  /** As many stages as leave room for the resident blocks, on a small card too. */
  private int stages(Shape shape) {
    int tensors = 2 * pass.keys().readers().size(), row = shape.steps * pass.q.dtype().bytes();
    long keyTile = (long) row * Math.max(16, pass.keyWidth.paddedSize());
    long stage = (tensors + channelGates()) * keyTile + (long) row * shape.values;
    long scaled = channelGates() == 0 ? 0 : 2 * tensors * keyTile,
        other = 3L * row * shape.steps + 1024;
    return Math.clamp(
        (Math.min(99, 224 / shape.residentBlocks) * 1024L - scaled - other) / stage, 1, 4);
  }

  private void sweep(KernelBuilder p, Shape shape, @Nullable Tensor starts) {
    Block block = block(p, shape, pass.valueWidth);
    Head head = block.head;
    Var state =
        p.var(
            starts == null
                ? first
                    .loadOrZeros(head.number(), head.index(), block.keys, block.values)
                    .padded(0)
                    .transpose()
                : starts
                    .load(head.number(), block.segment, head.index(), block.values, block.keys)
                    .padded(0));
    p.pipelined(
        block.chunks,
        steps -> {
          if (snapshots != null) {
            snapshot(block, snapshots, steps, state);
          }
          ChunkStep step = step(block, steps, state, true);
          if (output != null) {
            Tile result = reading == Role.READER ? step.output().mul(pass.scale()) : step.output();
            output.store(result.transpose(), head.at(output, steps, block.values));
          }
          if (solved != null) {
            solved.store(
                step.solved().orElseThrow().transpose(), head.at(solved, steps, block.values));
          }
        });
    if (last.isPresent()) {
      p.when(
          block.segment.add(1).eq(shape.segments.value()),
          () ->
              last.store(
                  state.get().transpose(), head.number(), head.index(), block.keys, block.values));
    }
  }

  private ChunkStep step(Block block, Span steps, Var state, boolean hasInput) {
    KernelBuilder p = block.head.p();
    DType type = pass.q.dtype();
    Side keys = pass.keys(), side = hasInput ? values : pass.values(List.of(), List.of());
    UniformDecay uniform = UniformDecay.none(p);
    if (side.gates().isEmpty()
        && keys.gates().size() == 1
        && Side.isScalar(keys.gates().getFirst())) {
      Tensor gate = keys.gates().getFirst();
      uniform =
          UniformDecay.of(p, gate.load(block.head.at(gate, steps, block.keys)).padded(0), type);
      keys = keys.withoutGates();
    }
    Chunk keyChunk =
        Chunk.Staged.of(block.head, keys, type, steps, block.keys)
            .chunk(steps.size(), p.constant(0));

    Chunk valueChunk =
        Chunk.Staged.of(block.head, side, type, steps, block.values)
            .chunk(steps.size(), p.constant(0));
    Tile input = hasInput ? valueChunk.raw(reading.opposite(), MAIN) : null;
    if (input != null && reading == Role.WRITER) {
      input = input.mul(pass.scale()).to(type);
    }
    ChunkStep step =
        ChunkStep.of(p, reading, keyChunk, valueChunk, uniform, state.get(), input, type);
    state.set(step.state());
    return step;
  }

  private void snapshot(Block block, Tensor target, Span steps, Var state) {
    Head head = block.head;
    int chunks = snapshotSteps.size() / steps.size();
    Tile index = steps.index(), next = index.add(1);
    Tile due =
        reading == Role.READER
            ? index.rem(chunks).eq(0)
            : next.rem(chunks).eq(0).or(next.eq(head.time().tiles(steps.size()).count()));
    Tile slot = pass.sequences.firstSlot(head.number(), snapshotSteps).add(index.div(chunks));
    head.p()
        .when(due, () -> target.store(state.get(), slot, head.index(), block.values, block.keys));
  }

  /**
   * B is where a segment takes a state of zeros; M is where it takes the identity, with no input.
   */
  private void summarise(KernelBuilder p, Shape shape, Tensor summaries, boolean hasInput) {
    Block block = block(p, shape, summaries.shape().get(3));
    Tile start = p.full(hasInput ? 0 : 1, block.values.size(), block.keys.size());
    if (!hasInput && pass.variant.isLowRank()) {
      start = block.values.positions().expand(1).eq(block.keys.positions()).to(F32).padded(0);
    }
    Var state = p.var(start);
    p.pipelined(block.chunks, steps -> step(block, steps, state, hasInput));
    summaries.store(
        state.get(),
        block.head.number(),
        block.segment,
        block.head.index(),
        block.values,
        block.keys);
  }

  /** Without the low-rank term, M acts on each element alone. */
  private void chain(KernelBuilder p, Dim segments, Tensor offsets, Tensor maps, Tensor starts) {
    p.warps(8);
    Span rows = p.grid(pass.valueWidth, 16), keys = pass.keyWidth.whole(16);
    Head head = pass.gridOfHeads(p);
    Tile n = head.number(), h = head.index();
    Var state = p.var(first.loadOrZeros(n, h, keys, rows).padded(0).transpose());
    p.stages(4);
    p.pipelined(
        segments.tiles(1),
        span -> {
          Tile segment = span.index();
          starts.store(state.get(), n, segment, h, rows, keys);
          Tile offset = offsets.stage(n, segment, h, rows, keys).load().padded(0);
          state.set(
              pass.variant.isLowRank()
                  ? offset.mma(state.get(), maps.load(n, segment, h, keys, keys).padded(0))
                  : offset.add(
                      state.get().mul(maps.stage(n, segment, h, rows, keys).load().padded(0))));
        });
  }

  private Block block(KernelBuilder p, Shape shape, Dim rows) {
    p.warps(Math.min(4, shape.values / 16));
    p.residentBlocks(shape.residentBlocks);
    p.stages(stages(shape));
    Span valueSpan = p.grid(rows, shape.values);
    Head head = pass.gridOfHeads(p);
    Tile segment = p.grid(shape.segments), count = shape.segments.value();
    Tiling chunks = head.time().tiles(shape.steps);
    return new Block(
        head,
        pass.keyWidth.whole(16),
        valueSpan,
        segment,
        reading == Role.READER
            ? chunks.share(segment, count)
            : chunks.share(count.sub(1).sub(segment), count).lastToFirst());
  }

  private Tensor perSegment(PlanBuilder plan, String name, Dim segments, Dim rows) {
    return plan.workspace(
        name, F32, pass.sequences.count(), segments, pass.heads, rows, pass.keyWidth);
  }
}
