// usage: node query_perfetto.js FOLDER SQL FILE...
// Prints a line of JSON for each file: the rows that Perfetto's trace processor gives. Fails if it
// had anything to complain of. FOLDER is what deploy/find-perfetto prints.
import { TraceProcessor } from "./trace_processor.js";

const [folder, sql, ...paths] = process.argv.slice(2);
const processor = await TraceProcessor.start(folder);
for (const path of paths) {
	processor.load(path);
	const complaints = processor.query(
		"select name, value from stats where value > 0 and severity != 'info'",
	);
	if (complaints.length) throw new Error(`${path}: ${JSON.stringify(complaints)}`);
	console.log(JSON.stringify({ rows: processor.query(sql) }));
}
