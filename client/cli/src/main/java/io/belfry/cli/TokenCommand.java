package io.belfry.cli;

import com.typesafe.config.ConfigUtil;
import io.belfry.cli.text.Json;
import io.belfry.node.security.Role;
import io.belfry.node.security.Tokens;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Make a token, and the line that lets it in. Needs no cluster.",
      "Add the line to every node's settings and restart them one by one. The line holds only the"
          + " token's digest, so it is no secret."
    },
    footer = {
      "  belfry token shop --role produce,consume --queue-prefix shop-",
      "  belfry token ops --role admin --out ops.token >> tokens.conf"
    })
final class TokenCommand extends Action {
  @Parameters(index = "0", paramLabel = "NAME", description = "Whose it is, for error messages.")
  String name = "";

  @Option(
      names = "--role",
      required = true,
      split = ",",
      paramLabel = "ROLE",
      description = "produce, consume, read or admin.")
  List<Role> roles = List.of();

  @Option(
      names = "--queue-prefix",
      paramLabel = "PREFIX",
      description = "Only for the queues whose names begin with this.")
  String queuePrefix = "";

  @Option(
      names = "--out",
      paramLabel = "FILE",
      description = "Put the token into this new file, and print only the line.")
  @Nullable Path out;

  TokenCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() throws IOException {
    if (!name.matches("[A-Za-z0-9._-]{1,64}")) {
      throw Failure.badInput("NAME must be 1 to 64 letters, digits, '.', '_' or '-'");
    }
    String token = Tokens.generate();
    String line =
        "tokens += { name = \"%s\", roles = %s, %ssha256 = \"%s\" }"
            .formatted(
                name,
                roles.stream().distinct().toList(),
                queuePrefix.isEmpty()
                    ? ""
                    : "queue-prefix = " + ConfigUtil.quoteString(queuePrefix) + ", ",
                Tokens.digest(token));
    if (out != null) {
      NewFiles.secret(out, token + "\n");
      session.report(new Json().with("setting", line), line);
    } else if (session.json) {
      shell.say(new Json().with("token", token).with("setting", line).toString());
    } else {
      List.of(
              "The token, which is shown only now:",
              "  " + token,
              "For the nodes' settings:",
              "  " + line)
          .forEach(shell::say);
    }
    return Exit.OK;
  }
}
