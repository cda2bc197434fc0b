#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Net.Http;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Edgeroom
{
    /// <summary>
    /// All that a client has of the world outside. Override what your engine or console does in its own way.
    /// </summary>
    /// <remarks>A room calls it only from the thread that uses the room.</remarks>
    public class ClientPlatform
    {
        private static readonly Lazy<HttpClient> Http = new Lazy<HttpClient>(() =>
            new HttpClient
            {
                MaxResponseContentBufferSize = Limits.AnswerBytes,
                Timeout = TimeSpan.FromMilliseconds(HttpAnswer.DeadlineMs),
            });

        /// <summary>Milliseconds from any start, on a clock that never goes back.</summary>
        public virtual double NowMs => Stopwatch.GetTimestamp() * 1000.0 / Stopwatch.Frequency;

        /// <summary>
        /// Starts to open a WebSocket that offers these subprotocols. By default it is a <c>ClientWebSocket</c>.
        /// </summary>
        public virtual ISocket OpenSocket(Uri url, IReadOnlyList<string> subprotocols) =>
            new SystemSocket(url, subprotocols);

        /// <summary>
        /// Makes a GET, or with <paramref name="json"/> a POST, and gives the answer's body whatever its status.
        /// </summary>
        public virtual async Task<string> Request(Uri url, string? json, CancellationToken cancellation)
        {
            using var request = new HttpRequestMessage(json is null ? HttpMethod.Get : HttpMethod.Post, url);
            if (json != null) request.Content = new StringContent(json, Encoding.UTF8, "application/json");
            using var response = await Http.Value.SendAsync(request, cancellation).ConfigureAwait(false);
            return await response.Content.ReadAsStringAsync().ConfigureAwait(false);
        }
    }
}
