package dev.tilesmith.runtime.sim;

import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Runs a block's two roles by turns, each up to its next handover. Only one runs at any moment. Which goes first hides
 * no race, as accesses of different roles count as unordered until a handover.
 */
final class Turns {
    private final Block block;
    private final Semaphore producersTurn = new Semaphore(0), consumersTurn = new Semaphore(0);
    private @Nullable Line producersWait;
    private @Nullable RuntimeException failure;

    Turns(Block block) {
        this.block = block;
    }

    void run(Runnable producer, Runnable consumer) {
        Thread producers = Thread.ofVirtual().start(() -> produce(producer));
        try {
            runProducers();
            consumer.run();
            if (producersWait != null) {
                throw waitsInVain(producersWait, Block.PRODUCERS);
            }
        } finally {
            producers.interrupt();
        }
    }

    /** A role has reached a handover. Once both have, {@code meet} runs. */
    void handOver(Line line, Runnable meet) {
        if (block.role() == Block.PRODUCERS) {
            producersWait = line;
            consumersTurn.release();
            await(producersTurn);
        } else if (producersWait == null) {
            throw waitsInVain(line, Block.CONSUMERS);
        } else {
            meet.run();
            runProducers();
        }
    }

    private void produce(Runnable producer) {
        try {
            await(producersTurn);
            producer.run();
        } catch (RuntimeException e) {
            failure = e;
        } finally {
            consumersTurn.release();
        }
    }

    private void runProducers() {
        producersWait = null;
        block.switchTo(Block.PRODUCERS);
        producersTurn.release();
        await(consumersTurn);
        block.switchTo(Block.CONSUMERS);
        if (failure != null) {
            throw failure;
        }
    }

    private RuntimeException waitsInVain(Line line, int role) {
        block.switchTo(role);
        return block.fault(line, 0, "waits at a handover that the other role never reaches");
    }

    private static void await(Semaphore turn) {
        try {
            turn.acquire();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("the simulation was stopped");
        }
    }
}
