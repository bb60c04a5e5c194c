package io.belfry.cli;

import io.belfry.cli.text.Durations;
import io.belfry.cli.text.Times;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.logging.LogManager;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point of the belfry command. */
public final class Main {
  private Main() {}

  /** Runs one command and exits with its code. */
  public static void main(String[] args) {
    // Every failure is reported in one line of our own, so the libraries' logs stay out.
    System.setProperty("slf4j.provider", "org.slf4j.helpers.NOP_FallbackServiceProvider");
    System.setProperty("slf4j.internal.verbosity", "ERROR");
    LogManager.getLogManager().reset();
    System.exit(run(Shell.ofThisProcess(), args).code);
  }

  static Exit run(Shell shell, String... args) {
    if (args.length > 0 && args[0].equals("help")) {
      return run(
          shell, Stream.concat(Stream.of(args).skip(1), Stream.of("-h")).toArray(String[]::new));
    }
    Session session = new Session(shell);
    try (session) {
      Exit exit = execute(commandLine(session, args).parseArgs(args), shell);
      shell.flush();
      return exit;
    } catch (ParameterException e) {
      shell.warn(String.valueOf(e.getMessage()));
      if (e instanceof UnmatchedArgumentException typo && !typo.getSuggestions().isEmpty()) {
        shell.warn("did you mean " + String.join(" or ", typo.getSuggestions()) + "?");
      }
      shell.warn("see " + e.getCommandLine().getCommandSpec().qualifiedName() + " --help");
      return Exit.BAD_INPUT;
    } catch (Shell.OutputException e) {
      // A reader such as head stops early on purpose.
      if (!String.valueOf(e.getMessage()).contains("Broken pipe")) {
        shell.warn(String.valueOf(e.getMessage()));
      }
      return Exit.FAILED;
    } catch (Exception e) {
      Failure failure = Failure.of(e);
      shell.warn(String.valueOf(failure.getMessage()));
      if (failure.exit == Exit.UNAVAILABLE && session.usesLocalCluster()) {
        shell.warn("bin/start.sh starts the local cluster; --servers names another");
      }
      return failure.exit;
    }
  }

  private static Exit execute(ParseResult parsed, Shell shell) throws Exception {
    ParseResult last = parsed;
    boolean help = parsed.isUsageHelpRequested();
    while (last.hasSubcommand()) {
      last = last.subcommand();
      help |= last.isUsageHelpRequested();
    }
    if (parsed.isVersionHelpRequested()) {
      String version = Main.class.getPackage().getImplementationVersion();
      shell.say("belfry " + Objects.requireNonNullElse(version, "(not packaged)"));
      return Exit.OK;
    }
    if (!help && last.commandSpec().userObject() instanceof Action action) {
      checkDecoded(parsed);
      return action.run();
    }
    String usage = usage(last.commandSpec().commandLine());
    usage.lines().forEach(help ? shell::say : shell.err()::println);
    return help ? Exit.OK : Exit.BAD_INPUT;
  }

  /** Java replaces what the locale cannot decode, which would store other text than was typed. */
  private static void checkDecoded(ParseResult parsed) {
    Charset locale = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    if (!locale.equals(StandardCharsets.UTF_8)
        && parsed.originalArgs().stream().anyMatch(arg -> arg.contains(Payload.REPLACEMENT))) {
      throw Failure.badInput(
          "an argument is not " + locale + " text; use a UTF-8 locale, such as LC_ALL=C.UTF-8");
    }
  }

  private static CommandLine commandLine(Session session, String[] args) {
    Map<String, Object> commands = commands(session);
    // Reading a command's annotations is a good part of start-up, so skip those not called for.
    if (args.length > 0 && commands.containsKey(args[0])) {
      commands.keySet().removeIf(name -> !name.equals(args[0]));
    }
    CommandLine root = new CommandLine(session);
    commands.forEach(
        (name, command) -> {
          CommandLine line = new CommandLine(command);
          if (command instanceof Action.Group group) {
            group.actions().forEach(line::addSubcommand);
          }
          root.addSubcommand(name, line);
        });
    return root.setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Duration.class, converter(Durations::parse))
        .registerConverter(ZoneId.class, converter(Times::parseZone))
        .registerConverter(Charset.class, converter(Main::charset));
  }

  private static Map<String, Object> commands(Session session) {
    Map<String, Object> commands = new LinkedHashMap<>();
    commands.put("schedule", new ScheduleCommand(session));
    commands.put("consume", new ConsumeCommand(session));
    commands.put("cancel", new CancelCommand(session));
    commands.put("reschedule", new RescheduleCommand(session));
    commands.put("gather", new GatherCommand(session));
    commands.put("get", new GetCommand(session));
    commands.put("jobs", new JobsCommand(session));
    commands.put("dead", new DeadCommands(session));
    commands.put("queues", new QueuesCommand(session));
    commands.put("queue", new QueueCommands(session));
    commands.put("import", new ImportCommand(session));
    commands.put("export", new ExportCommand(session));
    commands.put("cron", new CronCommand(session));
    commands.put("status", new StatusCommand(session));
    commands.put("cluster", new ClusterCommands(session));
    commands.put("backup", new BackupCommand(session));
    commands.put("restore", new RestoreCommand(session));
    commands.put("certs", new CertsCommand(session));
    commands.put("token", new TokenCommand(session));
    commands.put("bench", new BenchCommand(session));
    return commands;
  }

  private static String usage(CommandLine command) {
    UsageMessageSpec usage = command.getCommandSpec().usageMessage();
    usage.sortOptions(false).abbreviateSynopsis(true).width(100).longOptionsMaxWidth(30);
    usage.descriptionHeading("%n").parameterListHeading("%n").optionListHeading("%n");
    usage.commandListHeading("%nCommands:%n").footerHeading("%nExamples:%n");
    if (command.getParent() == null) {
      Map<String, String> codes = new LinkedHashMap<>();
      Stream.of(Exit.values()).forEach(exit -> codes.put(" " + exit.code, exit.meaning));
      usage.exitCodeListHeading("%nExit codes:%n").exitCodeList(codes);
    }
    return command.setSeparator(" ").getUsageMessage(CommandLine.Help.Ansi.OFF);
  }

  private static Charset charset(String name) {
    try {
      return Charset.forName(name);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          name + " is not an encoding such as UTF-8, GBK or windows-1252", e);
    }
  }

  private static <T> ITypeConverter<T> converter(Function<String, T> parser) {
    return text -> {
      try {
        return parser.apply(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(e.getMessage());
      }
    };
  }
}
