package io.belfry.jepsen.report;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.belfry.jepsen.history.HistoryFile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message as text, with its long lists cut down to what concerns one job. */
public final class Excerpt {
  private static final int SHOWN_ITEMS = 2;

  private Excerpt() {}

  public static String of(@Nullable Message message, String jobId) {
    if (message == null) {
      return "";
    }
    String mention = "id: \"" + jobId + "\"";
    Message.Builder excerpt = message.toBuilder();
    int omitted = 0;
    for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
      if (message.getField(field) instanceof List<?> items && !field.isMapField()) {
        List<?> kept =
            items.stream()
                .filter(item -> item.equals(jobId) || item.toString().contains(mention))
                .toList();
        if (kept.isEmpty()) {
          kept = items.stream().limit(SHOWN_ITEMS).toList();
        }
        omitted += items.size() - kept.size();
        excerpt.setField(field, kept);
      }
    }
    return HistoryFile.text(excerpt.build()) + (omitted > 0 ? " (and " + omitted + " more)" : "");
  }
}
