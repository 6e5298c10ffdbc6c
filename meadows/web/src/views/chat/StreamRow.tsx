import { isBot } from "../../protocol";
import { otherReadersOf } from "../../state/audience";
import { type Stream, dropStream } from "../../state/streams";
import { PrivateNote } from "../parts/audience";
import { Avatar } from "../parts/Avatar";
import { Name } from "../parts/Name";
import { Problem } from "../parts/warnings";
import { Markdown } from "./Markdown";

export function StreamRow({ stream }: { stream: Stream }) {
  const { sender, to } = stream;
  const broken = stream.broken.value;
  return (
    <div class={to ? "message streaming private" : "message streaming"} aria-busy={!broken}>
      <div class="gutter">
        <Avatar userId={sender.user_id} />
      </div>
      <div class="body">
        <header>
          <Name of={sender} />
          {isBot(sender.user_id) && <span class="badge">bot</span>}
          {!broken && <span class="time writing">writing…</span>}
        </header>
        <PrivateNote to={otherReadersOf({ user_id: sender.user_id, to })} />
        <Markdown content={stream.text.value} whole />
        <Problem text={broken} remedies={{ Dismiss: () => dropStream(stream) }} />
      </div>
    </div>
  );
}
