package io.belfry.jepsen.fault;

import io.belfry.jepsen.fault.Fault.Reach;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;

/**
 * An endless series of episodes, each of up to three faults that are in force together. Every fault
 * has its turn before any has a second.
 */
public final class Plan implements Iterator<List<Fault>> {
  private final List<Fault> faults;
  private final Random random;
  private final List<Fault> deck = new ArrayList<>();

  public Plan(List<Fault> faults, long seed) {
    this.faults = faults;
    // Random's first values are alike for neighbouring seeds.
    random = new Random(new SplittableRandom(seed).nextLong());
  }

  @Override
  public boolean hasNext() {
    return true;
  }

  @Override
  public List<Fault> next() {
    if (deck.isEmpty()) {
      deck.addAll(faults);
      Collections.shuffle(deck, random);
    }
    Fault main = deck.remove(deck.size() - 1);
    List<Fault> episode = new ArrayList<>();
    if (main.reach() == Reach.MINORITY || main.reach() == Reach.CRASH) {
      perhapsAdd(episode, Reach.MILD, 55);
    }
    episode.add(main);
    if (main.reach() == Reach.MILD) {
      perhapsAdd(episode, Reach.MINORITY, 100);
    }
    if (main.reach() == Reach.MILD || main.reach() == Reach.MINORITY) {
      perhapsAdd(episode, Reach.CRASH, 35);
    }
    return episode;
  }

  private void perhapsAdd(List<Fault> episode, Reach reach, int percent) {
    List<Fault> choices = faults.stream().filter(fault -> fault.reach() == reach).toList();
    if (!choices.isEmpty() && random.nextInt(100) < percent) {
      episode.add(choices.get(random.nextInt(choices.size())));
    }
  }
}
