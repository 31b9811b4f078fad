package pgahead.postgres.workload;

import com.google.common.base.Splitter;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Why the server refused a statement, without any value. No SQLSTATE is safe, since a function may raise any with any text,
 * and most messages may quote a value or a row. So a message is shown only if it is made of words that are known beforehand.
 */
public final class ValueFreeError {
    /** Those of the commonest messages about names, rights, types and other sessions. */
    private static final Set<String> KNOWN_WORDS = Set.of("""
            a administrator affected aggregate allowed ambiguous an analyze appear at be by canceling cannot clause column command
            conflict connection containing could create data deadlock delete denied detected determine division does due entry
            execute exist for from function group here in insert into is key level lock materialized merge missing modifying
            must no not of operator or parameter permission policy query read recovery reference relation row schema security
            select sequence share statement table terminating the timeout to top transaction truncate type unique update used
            user request view with would zero only nextval setval
            bigint boolean bytea character date double integer interval json jsonb numeric precision real smallint text time
            timestamp unknown uuid varying without zone""".split("\\s", -1));

    private static final Pattern WORD = Pattern.compile("[^\\s\"().,:=<>~*\\[\\]-]+");
    private static final Pattern QUOTED = Pattern.compile("\"([^\"]*)\"");

    /** By SQLSTATE, or by its class. */
    private static final Map<String, String> CONDITIONS =
            Splitter.onPattern("\\s").withKeyValueSeparator('=').split("""
            08=connection_exception 0A=feature_not_supported 21=cardinality_violation 22=data_exception
            22001=string_data_right_truncation 22003=numeric_value_out_of_range 22004=null_value_not_allowed
            22007=invalid_datetime_format 22008=datetime_field_overflow 22012=division_by_zero 2201B=invalid_regular_expression
            22021=character_not_in_repertoire 22023=invalid_parameter_value 22025=invalid_escape_sequence
            22P02=invalid_text_representation 22P05=untranslatable_character 23=integrity_constraint_violation
            25=invalid_transaction_state 25006=read_only_sql_transaction 2F=sql_routine_exception 34=invalid_cursor_name
            38=external_routine_exception 3D=invalid_catalog_name 3F=invalid_schema_name 40=transaction_rollback
            40001=serialization_failure 40P01=deadlock_detected 42=syntax_error_or_access_rule_violation
            42501=insufficient_privilege 42601=syntax_error 42602=invalid_name 42702=ambiguous_column 42703=undefined_column
            42704=undefined_object 42725=ambiguous_function 42803=grouping_error 42804=datatype_mismatch 42809=wrong_object_type
            42846=cannot_coerce 42883=undefined_function 42P01=undefined_table 42P02=undefined_parameter 42P08=ambiguous_parameter
            42P18=indeterminate_datatype 53=insufficient_resources 53100=disk_full 53200=out_of_memory 54=program_limit_exceeded
            55=object_not_in_prerequisite_state 55P03=lock_not_available 57=operator_intervention 57014=query_canceled
            58=system_error 58P01=undefined_file HV=fdw_error P0=plpgsql_error P0001=raise_exception P0002=no_data_found
            P0003=too_many_rows P0004=assert_failure XX=internal_error XX001=data_corrupted XX002=index_corrupted""");

    private ValueFreeError() {}

    /** The message itself, if it holds nothing but what the statement's text without values shows anyway. */
    public static String of(String state, String message, String sql) {
        return isSafe(state, message, sql)
                ? message
                : condition(state) + "; the message may hold a value, so only --show-values shows it";
    }

    /** For a command that has no way to show values. */
    public static String orCondition(String state, String message, String sql) {
        return isSafe(state, message, sql) ? message : condition(state);
    }

    private static boolean isSafe(String state, String message, String sql) {
        Set<String> names = new StatementText(sql).words();
        boolean quotesOnlyNames = QUOTED.matcher(message)
                .results()
                .map(quoted -> quoted.group(1))
                .allMatch(quoted -> names.contains(quoted)
                        || Stream.of(quoted.split("\\.", -1)).allMatch(names::contains));
        boolean hasOnlyKnownWords = WORD.matcher(QUOTED.matcher(message).replaceAll(" "))
                .results()
                .map(word -> word.group())
                .allMatch(word -> names.contains(word)
                        || KNOWN_WORDS.contains(word.toLowerCase(Locale.ROOT))
                        || (state.startsWith("42P") && word.matches("\\$\\d{1,3}")));
        return quotesOnlyNames && hasOnlyKnownWords && WORD.matcher(message).find();
    }

    private static String condition(String state) {
        return Optional.ofNullable(CONDITIONS.get(state))
                .or(() -> Optional.ofNullable(CONDITIONS.get(state.substring(0, Math.min(2, state.length())))))
                .map(name -> name + " (SQLSTATE " + state + ")")
                .orElse(state.isEmpty() ? "an error in the driver" : "SQLSTATE " + state);
    }
}
