package pgahead.replay.follow;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import pgahead.pagecache.CachedFile;
import pgahead.pagecache.FileBlocks;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationKeys;

/** Turns sorted keys into the blocks of a cluster's files. */
record KeyedFiles(ClusterFiles cluster, RelationKeys relations) {
    List<FileBlocks> blocksOf(long[] keys) {
        List<FileBlocks> files = new ArrayList<>();
        long fileStartKey = -1;
        for (long key : keys) {
            int block = (int) (RelationKeys.blockOf(key) % cluster.blocksPerFile());
            if (key - block != fileStartKey) {
                fileStartKey = key - block;
                files.add(new FileBlocks(relations.fileOf(key, cluster.blocksPerFile()), new BitSet()));
            }
            files.getLast().blocks().set(block);
        }
        return files;
    }

    /** How many exist and are known not to be cached. */
    int countLacking(long[] keys) throws IOException {
        int[] lacking = {0};
        for (FileBlocks wanted : blocksOf(keys)) {
            CachedFile.with(cluster.pathOf(wanted.file()), file -> {
                BitSet blocks = wanted.blocks().get(0, file.blockCount());
                lacking[0] += blocks.cardinality()
                        - file.cachedAmong(blocks).orElse(blocks).cardinality();
            });
        }
        return lacking[0];
    }
}
