package pgahead.apply;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.io.BaseEncoding;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.result.PackedJson;

/** The open undo records that a server keeps beside the changes, so that whoever may change it can undo them. The oldest comes first. */
record ServersRecords(Store store) {
    private record All(@JsonProperty("records") List<UndoLog.Entry> records) {}

    private static final int MAX_RECORDS = 10;

    /** None if the setting has been damaged. */
    List<UndoLog.Entry> all() throws IOException {
        return store.records()
                .filter(BaseEncoding.base64()::canDecode)
                .flatMap(text -> PackedJson.unpack(BaseEncoding.base64().decode(text), All.class))
                .map(All::records)
                .orElse(List.of());
    }

    /** In place of any with its id. */
    void put(UndoLog.Entry entry) throws IOException {
        List<UndoLog.Entry> all =
                Stream.concat(others(entry).stream(), Stream.of(entry)).toList();
        set(all.subList(Math.max(0, all.size() - MAX_RECORDS), all.size()));
    }

    void remove(UndoLog.Entry entry) throws IOException {
        List<UndoLog.Entry> others = others(entry);
        if (others.size() < all().size()) {
            set(others);
        }
    }

    private List<UndoLog.Entry> others(UndoLog.Entry entry) throws IOException {
        return all().stream().filter(other -> !other.id().equals(entry.id())).toList();
    }

    private void set(List<UndoLog.Entry> all) throws IOException {
        if (store.keepsRecords()) {
            store.setRecords(Optional.of(BaseEncoding.base64().encode(PackedJson.pack(new All(all))))
                    .filter(_ -> !all.isEmpty()));
        }
    }
}
