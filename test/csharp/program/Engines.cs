// Stand-ins for the little of Unity and Godot that docs/csharp.md uses. They let its examples be compiled against the
// client. They are not the engines' own declarations, and show nothing about the engines.
#nullable enable
namespace UnityEngine
{
    public class MonoBehaviour
    {
        public static GameObject Instantiate(GameObject original) => original;
        public static void Destroy(GameObject target) { }
    }

    public class GameObject { public Transform transform = new Transform(); }

    public class Transform { public Vector3 position; }

    public struct Vector3 { public Vector3(float x, float y, float z) { } }

    public static class Input
    {
        public static float GetAxis(string name) => 0;
        public static bool GetButtonDown(string name) => false;
    }
}

namespace Godot
{
    public class Node3D
    {
        public Vector3 Position { get; set; }
        public virtual void _Ready() { }
        public virtual void _Process(double delta) { }
        public virtual void _ExitTree() { }
    }

    public struct Vector3 { public Vector3(float x, float y, float z) { } }

    public static class Input { public static float GetAxis(string negative, string positive) => 0; }

    public class WebSocketPeer
    {
        public enum State { Connecting, Open, Closing, Closed }

        public int InboundBufferSize { get; set; }
        public int OutboundBufferSize { get; set; }
        public string[]? SupportedProtocols { get; set; }
        public void ConnectToUrl(string url) { }
        public void Poll() { }
        public State GetReadyState() => State.Closed;
        public int GetAvailablePacketCount() => 0;
        public byte[] GetPacket() => new byte[0];
        public bool WasStringPacket() => false;
        public int GetCloseCode() => -1;
        public string GetCloseReason() => "";
        public void Send(byte[] message) { }
        public void SendText(string message) { }
        public void Close() { }
    }
}
