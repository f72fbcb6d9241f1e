package dev.tilesmith.samples.linear;

import dev.tilesmith.dsl.Coordinate;
import dev.tilesmith.dsl.Dim;
import dev.tilesmith.dsl.KernelBuilder;
import dev.tilesmith.dsl.PlanBuilder;
import dev.tilesmith.dsl.Shared;
import dev.tilesmith.dsl.Slots;
import dev.tilesmith.dsl.Span;
import dev.tilesmith.dsl.Tensor;
import dev.tilesmith.dsl.Tile;
import dev.tilesmith.dsl.Var;
import dev.tilesmith.ir.DType;
import dev.tilesmith.samples.common.Total;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Launches the gradients of one side's tensors and gates. They are sums over the other side's
 * channels, so here a warp holds 16 of its own channels of the state, across the other side's. A
 * block takes one segment, last chunk first, from the state's gradient that the sweep left there.
 */
record SideGradients(LinearBackward pass, Side own, Side other, Tensor dStates) {
  /**
   * As many bytes of a row as fit registers and shared memory. Wider rows take several launches.
   */
  private static final int ROW_BYTES = 256;

  void launch(PlanBuilder plan, String name) {
    int width = Math.max(16, own.width().paddedSize()), most = ROW_BYTES / pass.q.dtype().bytes();
    int widest = Math.max(width, other.width().paddedSize());
    int channels =
        Math.min(
            width,
            plan.tunable("SIDE_CHANNELS", Math.min(widest, most), Math.min(widest, most / 2)));
    int breadth = Math.clamp(other.width().paddedSize(), 16, most);
    int passes = Math.ceilDiv(other.width().size(), breadth);
    Dim blocks = own.width().ceilDiv(channels);
    Optional<Total> scalarGate =
        own.gates().stream()
            .filter(Side::isScalar)
            .findFirst()
            .map(
                gate ->
                    new Total(
                        plan,
                        pass.gradientOf(gate).orElseThrow(),
                        DType.F32,
                        blocks.times(Dim.of(passes)),
                        2,
                        pass.heads));
    for (int i = 0; i < passes; i++) {
      int index = i;
      plan.launch(
          passes == 1 ? name : name + "_" + i,
          p -> {
            p.warps(channels / 16);
            // Only one stream of narrow rows leaves registers to spare.
            p.residentBlocks(
                own.readers().size() == 1 && widest <= 64 ? p.tunable("SIDE_RESIDENT", 3, 2) : 1);
            p.stages(2, 1);
            Span rows = p.grid(own.width(), channels),
                columns = other.width().tiles(breadth).get(p.constant(index));
            Tile part = rows.index().mul(passes).add(index);
            segment(
                p,
                rows,
                columns,
                (head, steps, tensor, gradient) ->
                    pass.gradientOf(tensor)
                        .ifPresent(
                            target -> {
                              Coordinate[] at = head.at(target, steps, rows);
                              if (Side.isScalar(target)) {
                                scalarGate.orElseThrow().store(gradient.sumOver(0), part, at);
                              } else {
                                target.store(
                                    index == 0
                                        ? gradient.transpose()
                                        : gradient.transpose().add(target.load(at)),
                                    at);
                              }
                            }));
          });
    }
    scalarGate.ifPresent(Total::finish);
  }

  /** Takes a chunk of a tensor's gradient, as [channels, steps]. */
  private interface Sink {
    void accept(Head head, Span steps, Tensor tensor, Tile gradient);
  }

  private void segment(KernelBuilder p, Span rows, Span columns, Sink sink) {
    Slots segments = pass.sequences.slots(pass.segmentSteps);
    Tile h = p.grid(pass.heads), slot = p.grid(segments.count());
    Head head = pass.head(p, segments.owner(slot), h);
    Tile segment = slot.sub(segments.first(head.number()));
    Tile perSegment = pass.segmentSteps.div(pass.checkpointSteps).value();
    Tile firstCheckpoint = pass.sequences.slots(pass.checkpointSteps).first(head.number());
    DType type = pass.q.dtype();
    // Snapshots are [values, keys].
    boolean ownsKeys = own.width().equals(pass.keyWidth);
    Span values = ownsKeys ? columns : rows, keys = ownsKeys ? rows : columns;
    UnaryOperator<Tile> asState =
        tile -> (ownsKeys ? tile.transpose() : tile).padded(0).to(DType.F32);

    Var dState = p.var(asState.apply(dStates.load(slot, h, values, keys)));
    p.pipelined(
        head.time()
            .tiles(pass.checkpointSteps.size())
            .slice(segment.mul(perSegment), perSegment)
            .lastToFirst(),
        steps -> {
          Chunk.Staged ours = Chunk.Staged.of(head, own, type, steps, rows),
              theirs = Chunk.Staged.of(head, other, type, steps, columns);
          Shared checkpoint =
              pass.checkpoints.stage(firstCheckpoint.add(steps.index()), h, values, keys);
          Tile chunks = steps.length().add(Chunk.STEPS - 1).div(Chunk.STEPS);
          p.loop(
              chunks,
              done -> {
                Tile number = chunks.sub(1).sub(done);
                Function<Tile, ChunkGradients> chunk =
                    at ->
                        new ChunkGradients(
                            p,
                            ours.chunk(Chunk.STEPS, at),
                            theirs.chunk(Chunk.STEPS, at),
                            own.readers().size(),
                            pass.scale(),
                            type);
                Var state = p.var(asState.apply(checkpoint.load()));
                p.loop(
                    number,
                    earlier -> state.set(chunk.apply(earlier).advance(Role.WRITER, state.get())));

                ChunkGradients.Result result =
                    chunk.apply(number).differentiate(state.get(), dState.get());
                dState.set(result.dState());
                Span here = steps.part(Chunk.STEPS, number);
                for (Role role : Role.values()) {
                  for (int stream = 0; stream < own.readers().size(); stream++) {
                    sink.accept(
                        head,
                        here,
                        own.tensors(role).get(stream),
                        result.tensors().apply(role, stream));
                  }
                }
                own.gates().forEach(gate -> sink.accept(head, here, gate, result.gates()));
              });
        });
  }
}
