package io.belfry.node.backup;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import io.belfry.node.store.Store;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackupFileTest {
  @TempDir Path directory;
  private byte[] good;

  @BeforeEach
  void writeOne() throws IOException {
    Path checkpoint = Files.createDirectory(directory.resolve("checkpoint"));
    Files.writeString(checkpoint.resolve("CURRENT"), "some text");
    Files.writeString(checkpoint.resolve("000004.log"), "");
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    BackupFile.write(BackupFile.describe("shop", "a", 5, new Store.Census(1, 2)), checkpoint, out);
    good = out.toByteArray();
  }

  @Test
  void aWholeFileUnpacksToWhatWasPacked() throws IOException {
    BackupFile backup = BackupFile.check(save(good));
    backup.unpack(directory.resolve("out"));

    assertThat(directory.resolve("out/CURRENT")).hasContent("some text");
    assertThat(directory.resolve("out/000004.log")).isEmptyFile();
    assertThat(backup.header().getClusterId()).isEqualTo("shop");
    assertThat(Hashing.sha256().hashBytes(good, 0, good.length - 32).toString())
        .startsWith(backup.id());
  }

  @Test
  void aFlippedBitIsFoundWhereverItIs() throws IOException {
    for (int i = 0; i < good.length; i++) {
      byte[] bad = good.clone();
      bad[i] ^= (byte) (1 << (i % 8));
      assertRefused(bad, i < 8 ? "is not a Belfry backup" : "is damaged");
    }
  }

  @Test
  void aFileOfAnyOtherLengthIsRefused() throws IOException {
    assertRefused(new byte[0], "is empty");
    for (int length = 1; length < good.length; length++) {
      assertRefused(Arrays.copyOf(good, length), length < 8 ? "not a Belfry" : "is cut short");
    }
    assertRefused(Arrays.copyOf(good, good.length + 1), "is too long");
  }

  @Test
  void aNewerFormatIsToldFromDamage() throws IOException {
    assertRefused(forge(2, header()), "has format 2, from a newer Belfry");
    assertRefused(forge(1, header().setDataFormat(2)), "has data format 2, from a newer Belfry");
  }

  @ParameterizedTest
  @ValueSource(strings = {"../up", "/root", "a/b", "a\\b", "..", ".", "", "nul\0", "CURRENT"})
  void aNameThatCouldLeadElsewhereIsRefusedDespiteGoodChecksums(String name) throws IOException {
    BackupFile.check(save(forge(1, header())));
    BackupHeader.Builder header = header();
    header.addFilesBuilder().setName(name);

    assertRefused(forge(1, header), "lists a file name that no backup has");
  }

  @Test
  void sizesThatCancelOutAreRefused() throws IOException {
    BackupHeader.Builder header = header();
    header.addFilesBuilder().setName("a").setSize(5);
    header.addFilesBuilder().setName("b").setSize(-5);

    assertRefused(forge(1, header), "impossible size");
  }

  @Test
  void aFileThatIsSwappedAfterItsCheckIsNotUnpacked() throws IOException {
    BackupFile backup = BackupFile.check(save(good));
    save(forge(1, header()));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> backup.unpack(directory.resolve("out")))
        .withMessageContaining("changed while it was being read");
  }

  private static BackupHeader.Builder header() {
    return BackupHeader.newBuilder()
        .setDataFormat(1)
        .addFiles(BackupHeader.File.newBuilder().setName("CURRENT"));
  }

  /** Follows the format as docs/backups.md gives it, for a header whose files are all empty. */
  private static byte[] forge(int format, BackupHeader.Builder header) {
    byte[] body = header.build().toByteArray();
    byte[] preamble =
        Bytes.concat(
            "BELFRYBK".getBytes(US_ASCII), Ints.toByteArray(format), Ints.toByteArray(body.length));
    byte[] all = Bytes.concat(preamble, crc(preamble), body, crc(body));
    return Bytes.concat(all, Hashing.sha256().hashBytes(all).asBytes());
  }

  private static byte[] crc(byte[] bytes) {
    return Ints.toByteArray(Hashing.crc32c().hashBytes(bytes).asInt());
  }

  private Path save(byte[] bytes) throws IOException {
    return Files.write(directory.resolve("backup"), bytes);
  }

  private void assertRefused(byte[] bytes, String reason) throws IOException {
    Path file = save(bytes);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> BackupFile.check(file))
        .withMessageContaining(reason);
  }
}
