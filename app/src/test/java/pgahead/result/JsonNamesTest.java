package pgahead.result;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.tngtech.archunit.core.domain.JavaClass;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import pgahead.ProductClasses;
import pgahead.apply.SavedAdvice;
import pgahead.apply.UndoLog;
import pgahead.output.json.Provenance;
import pgahead.tune.SavedTune;
import pgahead.warm.Loading;
import pgahead.warm.Saving;

/** A field of a result is named by its annotation, so that renaming it in Java cannot break a user's script. */
class JsonNamesTest {
    private static final List<Class<?>> OTHER_DOCUMENTS = List.of(
            Loading.Result.class,
            Saving.Result.class,
            UndoLog.Entry.class,
            SavedAdvice.class,
            SavedTune.class,
            Provenance.Envelope.class);

    private final Set<Class<?>> records = new LinkedHashSet<>();

    @Test
    void everyFieldHasADeliberateNameInSnakeCase() {
        ProductClasses.ALL.get(CommandResult.class).getAllSubclasses().stream()
                .map(JavaClass::reflect)
                .forEach(this::collect);
        OTHER_DOCUMENTS.forEach(this::collect);

        assertThat(records).hasSizeGreaterThan(30);
        assertThat(records.stream()
                        .filter(type -> !Stream.of(type.getRecordComponents()).allMatch(JsonNamesTest::isNamed))
                        .map(Class::getName))
                .isEmpty();
    }

    private static boolean isNamed(RecordComponent field) {
        JsonProperty name = field.getAccessor().getAnnotation(JsonProperty.class);
        return name != null && name.value().matches("[a-z][a-z0-9_]*");
    }

    private void collect(Type type) {
        if (type instanceof ParameterizedType container) {
            Stream.of(container.getActualTypeArguments()).forEach(this::collect);
        } else if (type instanceof Class<?> known && known.isRecord() && records.add(known)) {
            Stream.of(known.getRecordComponents())
                    .map(RecordComponent::getGenericType)
                    .forEach(this::collect);
        }
    }
}
