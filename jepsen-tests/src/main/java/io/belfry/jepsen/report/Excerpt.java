package io.belfry.jepsen.report;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.HistoryFile;
import io.belfry.v1.Delivery;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A call as text, with its long lists cut down to what concerns one job.
 *
 * @param marks the job's id and receipts
 */
record Excerpt(Call call, Set<String> marks) {
  private static final int SHOWN_ITEMS = 2;

  String request() {
    return cut(call.request());
  }

  String response() {
    return cut(call.response());
  }

  private String cut(@Nullable Message message) {
    if (message == null) {
      return "";
    }
    Message.Builder excerpt = message.toBuilder();
    int omitted = 0;
    for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
      if (message.getField(field) instanceof List<?> items && !field.isMapField()) {
        // An outcome names no job, but has the place of its receipt.
        List<?> keys =
            field.getName().equals("outcomes") ? (List<?>) get(call.request(), "receipts") : items;
        List<?> kept =
            IntStream.range(0, items.size())
                .filter(i -> concernsTheJob(keys.get(i)))
                .mapToObj(items::get)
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

  private boolean concernsTheJob(Object item) {
    if (item instanceof Message message) {
      return marks.contains(get(message, item instanceof Delivery ? "receipt" : "id").toString());
    }
    return marks.contains(item.toString());
  }

  private static Object get(Message message, String name) {
    FieldDescriptor field = message.getDescriptorForType().findFieldByName(name);
    return field == null ? "" : message.getField(field);
  }
}
