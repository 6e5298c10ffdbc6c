import { Bot } from "lucide";
import { handleOf, isBot } from "../../protocol";
import { Icon } from "./Icon";

export function Avatar({ userId, online }: { userId: string; online?: boolean }) {
  const name = [...handleOf(userId)];
  const hue = name.reduce((sum, char) => (sum * 31 + char.codePointAt(0)! * 47) % 360, 7);
  return (
    <span
      class={isBot(userId) ? "avatar bot" : "avatar"}
      style={{ "--hue": String(hue) }}
      data-online={online}
      aria-hidden="true"
    >
      {isBot(userId) ? <Icon of={Bot} /> : name[0]?.toUpperCase()}
    </span>
  );
}
