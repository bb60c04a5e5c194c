package io.belfry.cli;

import java.util.Random;

/** Damages good input in seeded ways, which reaches deeper into a parser than random text does. */
public final class Mutations {
  private static final String CHARACTERS =
      "0123456789 -+.,:;/\"'{}[]\\\n\r\t\033\0TZPMsdhy２é\u202e";

  private Mutations() {}

  public static String of(Random random, String... samples) {
    StringBuilder text = new StringBuilder(samples[random.nextInt(samples.length)]);
    for (int edits = random.nextInt(4); edits > 0; edits--) {
      int at = random.nextInt(text.length() + 1);
      String one = String.valueOf(CHARACTERS.charAt(random.nextInt(CHARACTERS.length())));
      switch (random.nextInt(4)) {
        case 0 -> text.insert(at, one);
        case 1 -> text.replace(at, at + 1, one);
        case 2 -> text.delete(at, at + 1 + random.nextInt(3));
        default -> text.insert(at, one.repeat(random.nextInt(random.nextBoolean() ? 25 : 2_000)));
      }
    }
    return text.toString();
  }
}
